package io.sluice.version;

import java.util.Map;

/**
 * What state knows of the delete markers on a key's row.
 *
 * @param writes how many writes of the key carried their markers in any case
 * @param period the {@link JobAttempt#period} in which the remaining fields were learnt
 * @param until the highest timestamp known in the row that no entry of the state has, or 0
 * @param columns a hash of the names of the row's columns, or 0 if they are not known
 * @param omitted whether a write went without a marker for the whole row that no later one has made
 *     up for
 * @param removed columns that have a marker and no newer value, each with the stamp of its last
 *     removal
 * @param names once the row's set of columns has changed, each column that it has had since, and
 *     whether its last whole write had it
 */
public record MarkerState(
    int writes,
    long period,
    long until,
    long columns,
    boolean omitted,
    Map<String, Long> removed,
    Map<String, Boolean> names) {
  public static final MarkerState NONE = after(0);

  /** Returns the state of a key all of whose writes have carried their markers. */
  public static MarkerState after(int writes) {
    return new MarkerState(writes, 0, 0, 0, false, Map.of(), Map.of());
  }
}
