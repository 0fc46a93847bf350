package io.sluice.version;

import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * What the rules know of the run that they serve.
 *
 * @param startedAt when it began, in epoch milliseconds
 * @param followsAnother whether an earlier run may have written rows that this one's state lacks
 * @param clock the time in epoch milliseconds
 * @param markedWrites how many of a key's first writes carry their delete markers in any case
 */
public record JobAttempt(
    long startedAt, boolean followsAnother, LongSupplier clock, int markedWrites) {
  /** So few markers do not slow a read, and they protect a row even if its state is lost. */
  public static final int MARKED_WRITES = 16;

  /** A command's run, in which every write carries its markers. */
  static final JobAttempt COMMAND = new JobAttempt(0, false, () -> 0, Integer.MAX_VALUE);

  private static final long DAY = Duration.ofDays(1).toMillis();

  /** Returns the attempt of a task that starts now. */
  public static JobAttempt startingNow(boolean followsAnother) {
    return new JobAttempt(
        System.currentTimeMillis(), followsAnother, System::currentTimeMillis, MARKED_WRITES);
  }

  /** Returns a number that changes with each attempt, and each day. */
  long period() {
    return 31 * startedAt + clock.getAsLong() / DAY;
  }
}
