package io.sluice.version;

import java.util.List;

/**
 * One entry of a table's log of writes from outside the job.
 *
 * @param unlistedUpTo until when rows are also written that no entry lists, in epoch milliseconds;
 *     0 if none are
 * @param keys what a reload has read, whether or not it writes their rows
 */
public record ExternalWrites(
    List<ExternalWrite> writes, long unlistedUpTo, List<ReloadedKey> keys) {

  /** An entry of writes alone. */
  public ExternalWrites(List<ExternalWrite> writes, long unlistedUpTo) {
    this(writes, unlistedUpTo, List.of());
  }
}
