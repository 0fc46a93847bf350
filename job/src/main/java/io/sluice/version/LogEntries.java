package io.sluice.version;

import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Hashes;
import io.sluice.change.Op;
import io.sluice.change.SourceRow;
import io.sluice.config.Input;
import io.sluice.config.StampKind;
import io.sluice.config.StepsSpec;
import io.sluice.config.TableSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Enters one table's changes in their keys' state, and gives back those that state has saved. */
final class LogEntries {
  /** How many database rows with one key are followed. */
  private static final int MOST_ROWS = 32;

  /** No message that an earlier attempt wrote has a version further ahead than this. */
  private static final long VERSION_LEAD = Duration.ofDays(1).toMillis();

  /** Each input with its steps. What other steps have made, perhaps unmasked, is never written. */
  private final long[] inputs;

  private final boolean published;
  private final boolean patches;
  private final boolean countsTies;
  private final boolean tombstonesKeepOut;

  /** A database's change up to this stamp may have to pass messages that tie with it. */
  private final long savesUpTo;

  LogEntries(TableSpec table, JobAttempt attempt) {
    this.inputs = table.inputs().stream().mapToLong(input -> withSteps(table, input)).toArray();
    this.published = table.publish() != null;
    this.patches = table.mode() == TableSpec.Mode.PATCH;
    this.tombstonesKeepOut =
        table.stamps() == StampKind.TIME_VERSION && (patches || table.hasChangeLog());
    this.countsTies =
        patches || table.inputs().stream().anyMatch(input -> input.source().mayBeChangeLog());
    boolean tiesWithMessages =
        table.stamps() == StampKind.TIME_VERSION
            && table.inputs().size() > 1
            && table.inputs().stream()
                .anyMatch(input -> input.backfill() == null && !input.source().isChangeLog());
    if (tiesWithMessages && patches) {
      // A patch writes the message that loses a tie too.
      this.savesUpTo = Long.MAX_VALUE;
    } else {
      // Otherwise such a message is in HBase only if it came first in an earlier attempt.
      boolean saves = tiesWithMessages && attempt.followsAnother();
      this.savesUpTo = saves ? attempt.startedAt() + VERSION_LEAD : 0;
    }
  }

  private static long withSteps(TableSpec table, Input input) {
    StringBuilder text = new StringBuilder(input.name());
    for (StepsSpec steps : List.of(input.steps(), table.steps())) {
      for (List<StepsSpec.Entry> step :
          List.of(
              steps.rename(),
              steps.types(),
              steps.expressions().toList(),
              steps.include(),
              steps.exclude())) {
        step.forEach(
            entry -> text.append('\0').append(entry.column()).append('=').append(entry.text()));
        text.append('\n');
      }
    }
    return Hashes.of(text.toString());
  }

  /**
   * Returns the entry of a change.
   *
   * @param bumped whether it goes above its log's last stamp
   */
  LogEntry of(Change change, KeyVersions state, boolean bumped) {
    Claim claim = change.claim();
    LogEntry last = state.ofLog(claim.log());
    LogEntry next = LogEntry.of(change, last, bumped && !isKeptOut(claim, last));
    SourceRow source = claim.source();
    if (source != null) {
      return next.with(rowEntry(change, source, next.stamp(), state), Ties.NONE);
    }
    Ties ties = last == null || !countsTies ? Ties.NONE : last.ties();
    if (last != null && countsTies && claim.hasVersion()) {
      ties = ties.after(claim, last.stamp(), next.stamp());
    }
    long deleteTime =
        tombstonesKeepOut && next.deleted() ? Math.max(ownTime(change), deleteTime(last)) : 0;
    return next.with(null, ties.withDeleteTime(deleteTime < next.stamp() ? deleteTime : 0));
  }

  /** Returns a message's time version or a tombstone's time. A stored row may raise its stamp. */
  private static long ownTime(Change change) {
    Claim claim = change.claim();
    if (claim.isFixed() || claim.commit() != null) {
      return claim.stamp();
    }
    long own = claim.hasVersion() ? TimeUnit.NANOSECONDS.toMillis(claim.version()) : change.time();
    return Math.min(claim.stamp(), Math.max(1, own));
  }

  /** Returns whether a message's version is from before its log's tombstone. */
  private boolean isKeptOut(Claim claim, @Nullable LogEntry last) {
    return tombstonesKeepOut && claim.hasVersion() && claim.stamp() < deleteTime(last);
  }

  /** Returns a delete's own time, however far ties have raised its stamp; 0 for another change. */
  private static long deleteTime(@Nullable LogEntry entry) {
    if (entry == null || !entry.deleted()) {
      return 0;
    }
    return entry.ties().deleteTime() > 0 ? entry.ties().deleteTime() : entry.stamp();
  }

  private RowEntry rowEntry(Change change, SourceRow source, long stamp, KeyVersions state) {
    long changes = 1;
    long deleteBase = RowEntry.NO_DELETE;
    boolean shared = source.mayShareKey();
    long since = change.op() == Op.SNAPSHOT ? 0 : stamp;
    SavedChange previous = null;
    for (LogEntry entry : state.logs()) {
      RowEntry row = entry.row();
      if (row == null) {
        continue;
      }
      if (entry.log() == change.claim().log()
          && SourceRows.scope(row.table()) == SourceRows.scope(source.table())) {
        changes = Math.max(changes, row.changes() + 1);
        deleteBase = Math.max(deleteBase, row.deleteBase());
      }
      if (row.isOf(source.table(), source.formerKey())) {
        previous = entry.deleted() ? previous : row.saved();
        since = entry.deleted() ? since : Math.min(since, row.since());
      } else {
        shared |= SourceRows.scope(row.table()) == SourceRows.scope(source.table());
      }
    }
    boolean saves = stamp <= savesUpTo || (shared && !change.isDelete());
    return new RowEntry(
        source.table(),
        source.key(),
        changes,
        change.isDelete() ? stamp - changes : deleteBase,
        patches && shared && !change.isDelete() ? since : 0,
        saves ? save(change, previous) : null);
  }

  /** Returns a change as state keeps it, with the values that it lacks from the one before. */
  SavedChange save(Change change, @Nullable SavedChange previous) {
    Change whole =
        previous == null || previous.input() != inputs[change.input()] || !change.cells().hasKept()
            ? change
            : change.with(
                change.effect(), change.cells().completedFrom(previous.content().cells()), 0);
    return new SavedChange(
        inputs[change.input()], change.op(), whole.content(), change.time(), change.origin());
  }

  /** A log's entry moves even when its change loses: on a replay that change may come first. */
  static KeyVersions enter(LogEntry next, Claim claim, KeyVersions state) {
    LogEntry last = state.before(claim);
    if (last != null && !next.outranks(last)) {
      return state;
    }
    KeyVersions moved = state.with(next, entry -> entry.precedes(claim));
    SourceRow source = claim.source();
    RowEntry row = next.row();
    if (source != null && row != null && !row.isOf(source.table(), source.formerKey())) {
      moved = withoutFormerKey(next, row, source, moved);
    }
    return moved.logs().size() > MOST_ROWS ? withoutOldestRow(moved) : moved;
  }

  /** An update of the primary key ends the row that had the former one. */
  private static KeyVersions withoutFormerKey(
      LogEntry next, RowEntry row, SourceRow source, KeyVersions state) {
    Claim former =
        new Claim(next.log(), next.stamp(), Claim.NO_VERSION, Claim.NO_OWNER, null)
            .of(new SourceRow(source.table(), source.formerKey(), source.formerKey(), true, null));
    RowEntry ended =
        new RowEntry(row.table(), source.formerKey(), row.changes(), row.deleteBase(), 0, null);
    return state.with(
        new LogEntry(
            next.log(),
            next.stamp(),
            true,
            Claim.NO_VERSION,
            0,
            Claim.NO_OWNER,
            next.commit(),
            ended,
            Ties.NONE),
        entry -> entry.precedes(former));
  }

  /**
   * Forgets a deleted row, or else the oldest live one. The next oldest then loses its saved
   * change, so that the key's deletes make a dead letter before they would uncover a forgotten row.
   */
  private static KeyVersions withoutOldestRow(KeyVersions state) {
    List<LogEntry> candidates =
        state.logs().stream()
            .filter(entry -> entry.row() != null && isFollowedInItsLog(entry, state))
            .sorted(
                Comparator.comparing((LogEntry entry) -> !entry.deleted())
                    .thenComparingLong(LogEntry::stamp))
            .toList();
    if (candidates.size() < 2) {
      return state;
    }
    List<LogEntry> logs = new ArrayList<>(state.logs());
    logs.remove(candidates.get(0));
    LogEntry oldest = candidates.get(1);
    RowEntry row = oldest.row();
    if (!candidates.get(0).deleted() && row != null) {
      logs.set(logs.indexOf(oldest), oldest.with(row.with(null), oldest.ties()));
    }
    return state.withLogs(logs);
  }

  private static boolean isFollowedInItsLog(LogEntry entry, KeyVersions state) {
    LogEntry newest = state.ofLog(entry.log());
    return newest != null && newest.stamp() > entry.stamp();
  }

  /**
   * Returns an entry's saved change at a timestamp, or null if it cannot be written.
   *
   * @param other any change of the same key
   */
  @Nullable Change restore(LogEntry entry, long timestamp, Change other) {
    return restore(entry, entry.saved(), timestamp, other);
  }

  /** The same for an entry whose change is saved apart from it. */
  @Nullable Change restore(
      LogEntry entry, @Nullable SavedChange saved, long timestamp, Change other) {
    int input = saved == null ? -1 : ArrayUtils.indexOf(inputs, saved.input());
    if (saved == null || input < 0 || (published && saved.content().publication() == null)) {
      return null;
    }
    return new Change(
        other.table(),
        input,
        other.rowKey(),
        saved.op(),
        saved.content(),
        new Claim(entry.log(), timestamp, Claim.NO_VERSION, entry.owner(), entry.commit()),
        saved.time(),
        saved.origin(),
        null);
  }
}
