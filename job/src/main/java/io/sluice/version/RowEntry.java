package io.sluice.version;

import io.sluice.change.SourceRow;
import org.jspecify.annotations.Nullable;

/**
 * The part of a log's entry that says which database row it is of.
 *
 * @param table as in {@link SourceRow}
 * @param key as in {@link SourceRow}
 * @param changes how many database changes of the key its log had sent, up to this one
 * @param deleteBase the stamp of that log's last delete less its {@code changes}, or {@link
 *     #NO_DELETE}
 * @param since in a patch, the stamp from which the row has had the key; else 0
 * @param saved the change itself, if it may have to be written again
 */
public record RowEntry(
    long table, long key, long changes, long deleteBase, long since, @Nullable SavedChange saved) {
  public static final long NO_DELETE = Long.MIN_VALUE;

  boolean isOf(long otherTable, long otherKey) {
    return table == otherTable && SourceRows.mayBeSameKey(key, otherKey);
  }

  RowEntry withKey(long other) {
    return new RowEntry(table, other, changes, deleteBase, since, saved);
  }

  RowEntry with(@Nullable SavedChange other) {
    return new RowEntry(table, key, changes, deleteBase, since, other);
  }
}
