package io.sluice.change;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The database row that a change is of. Several such rows may have one business key, as when a row
 * moves to an archive table.
 *
 * @param table a hash of the database table
 * @param key a hash of the primary key, or {@link #ANY_KEY}
 * @param formerKey that hash before an update that changes it; otherwise the same as {@code key}
 * @param mayShareKey whether another database row may have the same business key
 * @param hadKey whether the row is known to have had this business key before the change, and to
 *     have passed the filter. It is false where {@code key} is {@link #ANY_KEY}
 * @param visibility whether the primary key is stored as it is
 * @param letter for a delete, the dead letter to make if it uncovers a row that state cannot write
 * @param parents for a delete, the hashes of the tables of which its table may be a partition
 */
public record SourceRow(
    long table,
    long key,
    long formerKey,
    boolean mayShareKey,
    boolean hadKey,
    KeyVisibility visibility,
    @Nullable DeadLetter letter,
    List<Long> parents) {
  /** The primary key is unknown, or is part of the business key. */
  public static final long ANY_KEY = 0;

  /**
   * Whether a primary key's hash would give a hidden value away. Each is stricter than the last.
   */
  public enum KeyVisibility {
    CLEAR,
    /** A column is hidden, and the business key is made from the whole primary key. */
    HIDDEN_IN_KEY,
    HIDDEN
  }

  /** A row of a table that is no partition. */
  public SourceRow(
      long table, long key, long formerKey, boolean mayShareKey, @Nullable DeadLetter letter) {
    this(table, key, formerKey, mayShareKey, false, KeyVisibility.CLEAR, letter, List.of());
  }
}
