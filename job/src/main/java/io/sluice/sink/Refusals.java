package io.sluice.sink;

import io.sluice.change.Refusal;
import io.sluice.hbase.Cluster;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.TableNotFoundException;
import org.apache.hadoop.hbase.exceptions.FailedSanityCheckException;
import org.apache.hadoop.hbase.regionserver.NoSuchColumnFamilyException;
import org.apache.hadoop.hbase.security.AccessDeniedException;

/**
 * The failures of a write that waiting will not mend. HBase's own {@code DoNotRetryIOException} is
 * no guide: its client throws that when ZooKeeper is slow, or a table is disabled for a moment.
 */
public final class Refusals {
  private static final String RELOAD =
      " was dropped; create it again, resume the job, and fill it with `sluice reload`.";
  private static final String LETTERS =
      " was dropped; resume the job, which creates it again, or says how to.";
  private static final Map<Class<? extends Exception>, String> FIXES =
      Map.of(
          TableNotFoundException.class,
          "The table%s",
          NoSuchColumnFamilyException.class,
          "A family%s",
          AccessDeniedException.class,
          "Grant the job's user the right to write it.",
          FailedSanityCheckException.class,
          "Raise that limit on the servers, and resume.");

  private Refusals() {}

  static Optional<Refusal> of(TableName table, boolean holdsLetters, Throwable failure) {
    return FIXES.entrySet().stream()
        .filter(known -> ExceptionUtils.indexOfType(failure, known.getKey()) >= 0)
        .findAny()
        .map(
            known ->
                new Refusal(
                    "HBase refuses writes to %s (%s). %s"
                        .formatted(
                            table,
                            Cluster.cause(failure),
                            known.getValue().formatted(holdsLetters ? LETTERS : RELOAD)),
                    failure));
  }

  /** Returns the same for a read of a table, which may be one of Sluice's own. */
  public static Optional<Refusal> ofRead(TableName table, boolean isOwn, Throwable failure) {
    return of(table, isOwn, failure)
        .map(
            refusal ->
                new Refusal(
                    String.valueOf(refusal.getMessage())
                        .replace("writes to", "reads of")
                        .replace("right to write", "right to read and write"),
                    failure));
  }
}
