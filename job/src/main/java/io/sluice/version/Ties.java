package io.sluice.version;

import io.sluice.change.Claim;

/**
 * How far a log has raised the stamps of a key's messages because they had one version. A
 * database's row of that version has to stay above them.
 *
 * @param most the largest such raise
 * @param lastStamp the stamp of the last message that was raised
 */
public record Ties(long most, long lastStamp) {
  public static final Ties NONE = new Ties(0, 0);

  /** Returns the ties after a message that got a stamp, and followed one with another. */
  Ties after(Claim message, long previousStamp, long stamp) {
    // A tombstone's record time raises the next message too, and may be far above its version.
    boolean followsTie = previousStamp == message.stamp() || previousStamp == lastStamp;
    boolean tied = stamp > message.stamp() && followsTie && previousStamp - message.stamp() <= most;
    return tied ? new Ties(Math.max(most, stamp - message.stamp()), stamp) : this;
  }
}
