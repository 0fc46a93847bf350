package io.sluice.version;

import io.sluice.change.Claim;

/**
 * How far a log has raised a key's stamps above their own values, to keep them in its order.
 *
 * @param most the largest raise among messages of one version, which a database's row of that
 *     version has to stay above
 * @param lastStamp the stamp of the last such message
 * @param run how many of its last changes were raised, one after the other
 * @param deleteTime if its last change was a delete that was raised, the stamp that this would have
 *     had otherwise; else 0
 */
public record Ties(long most, long lastStamp, int run, long deleteTime) {
  public static final Ties NONE = new Ties(0, 0, 0, 0);

  /** A longer run no longer rises against other logs. It is below a second, and half a version. */
  static final int LONGEST_RUN = 500;

  Ties withRun(int length) {
    return length == run
        ? this
        : new Ties(most, lastStamp, Math.min(length, LONGEST_RUN + 1), deleteTime);
  }

  Ties withDeleteTime(long time) {
    return time == deleteTime ? this : new Ties(most, lastStamp, run, time);
  }

  /** Returns the ties after a message that got a stamp, and followed one with another. */
  Ties after(Claim message, long previousStamp, long stamp) {
    // A tombstone's record time raises the next message too, and may be far above its version.
    boolean followsTie = previousStamp == message.stamp() || previousStamp == lastStamp;
    boolean tied = stamp > message.stamp() && followsTie && previousStamp - message.stamp() <= most;
    return tied ? new Ties(Math.max(most, stamp - message.stamp()), stamp, run, deleteTime) : this;
  }
}
