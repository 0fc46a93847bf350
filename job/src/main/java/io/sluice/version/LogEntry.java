package io.sluice.version;

import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Commit;
import io.sluice.change.SourceRow;
import org.jspecify.annotations.Nullable;

/**
 * What one log last said of one key, or of one database row with that key.
 *
 * @param stamp the highest stamp that it gave
 * @param deleted whether the change with that stamp was a delete
 * @param version its highest version, or {@link Claim#NO_VERSION}
 * @param digest the content's hash, for telling a duplicate from a tie
 * @param owner the primary key that holds the row, or {@link Claim#NO_OWNER}
 * @param commit where a change-log topic placed the change
 * @param row null unless it is of a database row
 */
public record LogEntry(
    long log,
    long stamp,
    boolean deleted,
    long version,
    long digest,
    long owner,
    @Nullable Commit commit,
    @Nullable RowEntry row,
    Ties ties) {
  /** An entry of no database row in particular. */
  public LogEntry(
      long log,
      long stamp,
      boolean deleted,
      long version,
      long digest,
      long owner,
      @Nullable Commit commit) {
    this(log, stamp, deleted, version, digest, owner, commit, null, Ties.NONE);
  }

  /**
   * Returns the entry of a change that follows {@code last} in its log.
   *
   * @param bumped whether it goes above its log's last stamp
   */
  static LogEntry of(Change change, @Nullable LogEntry last, boolean bumped) {
    Claim claim = change.claim();
    long stamp = last != null && bumped ? Math.max(claim.stamp(), last.stamp + 1) : claim.stamp();
    if (!claim.hasVersion() && last != null && last.version != Claim.NO_VERSION) {
      // A tombstone keeps the last version, so that a redelivery does not bring the row back.
      return new LogEntry(
          claim.log(), stamp, true, last.version, last.digest, Claim.NO_OWNER, null);
    }
    long owner = change.isDelete() ? Claim.NO_OWNER : claim.owner();
    return new LogEntry(
        claim.log(),
        stamp,
        change.isDelete(),
        claim.version(),
        change.content().digest(),
        owner,
        claim.commit());
  }

  /** Returns why a change is not written in any mode, if its own log shows a reason. */
  static Verdict.@Nullable Kind refusal(Change change, @Nullable LogEntry last) {
    Claim claim = change.claim();
    if (last == null) {
      return claim.stamp() == Claim.FOLLOWS_LOG ? Verdict.Kind.UNORDERED : null;
    }
    Commit commit = claim.commit();
    boolean samePlace =
        claim.hasVersion()
            ? claim.version() == last.version
            : commit != null && commit.equals(last.commit);
    // All deletes have one digest, and a commit may delete a key again at a higher version.
    if (samePlace && change.content().digest() == last.digest && claim.stamp() <= last.stamp) {
      return Verdict.Kind.DUPLICATE;
    }
    boolean resent = commit != null && last.commit != null && commit.isBefore(last.commit);
    boolean takenByAnother = change.isDelete() && Owners.isAnothers(claim, last);
    return resent || takenByAnother ? Verdict.Kind.STALE : null;
  }

  /** Returns its change, if state keeps that. */
  public @Nullable SavedChange saved() {
    return row == null ? null : row.saved();
  }

  LogEntry with(@Nullable RowEntry otherRow, Ties otherTies) {
    return new LogEntry(log, stamp, deleted, version, digest, owner, commit, otherRow, otherTies);
  }

  LogEntry withSaved(@Nullable SavedChange other) {
    return row == null ? this : with(row.with(other), ties);
  }

  LogEntry withOwner(long other) {
    return new LogEntry(log, stamp, deleted, version, digest, other, commit, row, ties);
  }

  LogEntry at(long otherStamp) {
    return new LogEntry(log, otherStamp, deleted, version, digest, owner, commit, row, ties);
  }

  /** Returns whether a change of its log takes its place. */
  boolean precedes(Claim claim) {
    SourceRow source = claim.source();
    return log == claim.log()
        && (row == null || source == null || row.isOf(source.table(), source.key()));
  }

  /** At one timestamp HBase lets a delete mask a put, in whichever order they land. */
  boolean outranks(LogEntry other) {
    return stamp > other.stamp || (stamp == other.stamp && deleted && !other.deleted);
  }
}
