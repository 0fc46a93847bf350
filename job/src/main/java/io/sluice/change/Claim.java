package io.sluice.change;

import org.jspecify.annotations.Nullable;

/**
 * What the version rules need to know of a change.
 *
 * @param log the id of its log
 * @param stamp the lowest cell timestamp that it may get, or {@link #FOLLOWS_LOG}
 * @param version a plain message's version in full precision, a backfilled or relayed change's
 *     stamp, or {@link #NO_VERSION}
 * @param owner which database row holds the key, as a hash, or {@link #NO_OWNER}
 * @param commit null unless it comes from a change-log topic
 * @param source null unless it comes from a database's log, and its table is not a history
 */
public record Claim(
    long log,
    long stamp,
    long version,
    long owner,
    @Nullable Commit commit,
    @Nullable SourceRow source) {
  /** The change has no stamp of its own, and goes just after its log's last for the key. */
  public static final long FOLLOWS_LOG = 0;

  public static final long NO_VERSION = Long.MIN_VALUE;
  public static final long NO_OWNER = 0;

  /** A claim of no database row in particular. */
  public Claim(long log, long stamp, long version, long owner, @Nullable Commit commit) {
    this(log, stamp, version, owner, commit, null);
  }

  /** Returns this claim as one of that database row. */
  public Claim of(@Nullable SourceRow row) {
    return row == null ? this : new Claim(log, stamp, version, owner, commit, row);
  }

  public boolean hasVersion() {
    return version != NO_VERSION;
  }

  /** Returns whether its stamp is settled, as a backfilled or a relayed change's is. */
  public boolean isFixed() {
    return version == stamp;
  }

  /** Returns this claim with another stamp. */
  public Claim at(long settled) {
    return new Claim(log, settled, version, owner, commit, source);
  }
}
