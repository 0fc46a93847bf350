package io.sluice.mend;

import io.sluice.version.ExternalWrite;
import java.util.List;
import org.apache.hadoop.hbase.client.Put;
import org.jspecify.annotations.Nullable;

/**
 * What is to be done about one row.
 *
 * @param columns the columns that are not as wanted, in order
 * @param put the one atomic write, if the outcome is {@link Outcome#WRITE}
 * @param covered whether another writer's cell or marker is among the causes
 * @param hidesUpTo if the write had to go above a marker, and later changes may have lower stamps:
 *     the stamp up to which they will not show. Else 0
 * @param write what the job is to learn of the put
 */
public record Mend(
    Outcome outcome,
    List<String> columns,
    @Nullable Put put,
    boolean covered,
    long hidesUpTo,
    @Nullable ExternalWrite write) {
  /** Whether the row is written, or why not. */
  public enum Outcome {
    WRITE,
    /** It is as wanted. */
    SAME,
    /** It holds a change that is newer, or that may be. */
    NEWER,
    /** It is not this input's to remove: another captured table or another writer has it. */
    OTHERS,
    /** The table's {@code ttl} would hide the write at once. */
    EXPIRED,
    /** A marker is above the integer version, and a write above it would hide later versions. */
    BLOCKED,
    /** It changed between each read and its write. Only {@link Mender} gives this. */
    BUSY
  }

  static Mend none(Outcome outcome, List<String> columns) {
    return new Mend(outcome, columns, null, false, 0, null);
  }
}
