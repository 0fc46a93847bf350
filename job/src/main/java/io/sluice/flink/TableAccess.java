package io.sluice.flink;

import io.sluice.version.ExistingRow;
import io.sluice.version.ExternalWrites;
import java.io.Closeable;
import java.io.Serializable;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * What the version operator reads from HBase. Tables are given by their place in the pipeline. A
 * read is tried again for as long as HBase is unavailable, and fails only if HBase refuses it.
 */
public interface TableAccess extends Closeable {
  /** For a run that writes no table itself, and so has none to read. */
  Factory NONE = EmptyTables::new;

  /** Opens the access in a task. */
  @FunctionalInterface
  interface Factory extends Serializable {
    TableAccess open();
  }

  /**
   * What {@code sluice_meta} records of a table's starts. Times are epoch milliseconds.
   *
   * @param cutOver when it was adopted, or 0
   * @param rowsBefore when it last had a start without state, if it had rows then; else 0
   * @param lastWrite the number of its last external write before that start
   */
  record Start(long cutOver, long rowsBefore, long lastWrite) {}

  CompletableFuture<Start> start(int table);

  CompletableFuture<ExistingRow> row(int table, byte[] rowKey);

  /** Returns the highest number in a table's log of external writes. */
  CompletableFuture<Long> lastWrite(int table);

  /** Returns an entry of that log, unless it has expired or is not stored yet. */
  CompletableFuture<Optional<ExternalWrites>> writes(int table, long number);
}
