package io.sluice.letters;

import static java.util.Objects.requireNonNull;

import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Effect;
import io.sluice.change.Op;
import io.sluice.change.SourceRow;
import io.sluice.config.Input;
import io.sluice.config.StampKind;
import io.sluice.config.TableSpec;
import io.sluice.deadletter.StoredLetter;
import io.sluice.mend.Errand;
import io.sluice.mend.Held;
import io.sluice.mend.LogOrder;
import io.sluice.mend.Mend;
import io.sluice.mend.MendRule;
import io.sluice.mend.SingleTable;
import io.sluice.mend.Trace;
import io.sluice.mend.Wanted;
import io.sluice.version.RemainingRows;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One change of a letter, on its way to a row that the job may have changed since. */
final class LateChange implements Errand {
  /** How far it has come. */
  enum State {
    OPEN,
    WRITTEN,
    /** The row has it already, or a newer change, or was deleted since. */
    OUTDATED,
    /** The row is absent, and HBase cannot tell whether it was deleted after this change. */
    IN_DOUBT,
    /** Nobody can tell whether it is newer than its row. */
    UNDECIDED
  }

  /** The most by which changes of one millisecond raise each other's stamps. */
  private static final long LONGEST_RAISE = 500;

  private static final long CLOCK_SKEW = Duration.ofMinutes(1).toMillis();

  private final SingleTable table;
  private final MendRule rule;
  private final StoredLetter letter;

  /** Whether it is the delete of a key that an update gave up, which another row may have taken. */
  private final boolean givesUpKey;

  private Change change;
  private State state = State.OPEN;
  private String obstacle = "";
  private boolean tiesWithDelete;
  private boolean cleared;
  private boolean sharesOrigin;

  LateChange(
      SingleTable table, MendRule rule, StoredLetter letter, Change change, boolean givesUpKey) {
    this.table = table;
    this.rule = rule;
    this.letter = letter;
    this.change = change;
    this.givesUpKey = givesUpKey;
  }

  @Override
  public Change change() {
    return change;
  }

  StoredLetter letter() {
    return letter;
  }

  State state() {
    return state;
  }

  /** Returns why it is undecided. */
  String obstacle() {
    return obstacle;
  }

  /** Returns whether it is in doubt because its row was deleted at its very stamp. */
  boolean tiesWithDelete() {
    return tiesWithDelete;
  }

  @Override
  public @Nullable Wanted plan(Held held) {
    if (RemainingRows.isReason(letter.reason())) {
      giveUp(letter.reason());
      return null;
    }
    Trace row = Trace.of(table.spec(), held);
    if (change.effect().appends()) {
      return appended(row, held);
    }
    // An absent row gets its marker too, as the letter that would make it may be replayed later.
    if (givesUpKey && row.exists() && !predatesTheCommit(row)) {
      state = State.OUTDATED;
      return null;
    }
    if (row.exists()) {
      Wanted wanted = over(row);
      if (wanted != null && mayRemoveAnotherRow(wanted.change(), row)) {
        giveUp(
            "the row may be another database row with the same key, as after a move to an archive; `sluice reload` writes what the sources hold now, and then discard this letter");
        return null;
      }
      return wanted;
    }
    // A change that lacks a column's value has no row here to take it from.
    boolean partial =
        change.ifUnordered() != null && !change.isDelete() && row.deletedAt() < change.stamp();
    if (change.stamp() == Claim.FOLLOWS_LOG || partial) {
      return unordered();
    }
    if (!change.isDelete() && mayOutlive(row.deletedAt())) {
      return overDelete(row);
    }
    if (!change.isDelete() && mayBeOnEitherSide(row.deletedAt())) {
      giveUp(
          "the row was deleted between the letter's version and its commit, and nothing says which came first; `sluice reload` writes what the sources hold now");
      return null;
    }
    if (!change.isDelete() && !cleared && row.deletedAt() <= change.stamp()) {
      tiesWithDelete = row.deletedAt() == change.stamp();
      // A later delete of its own log would have gone above it, had the job seen both.
      boolean mayBeFollowed = row.deletedAt() >= 0 && !table.databaseDeletes();
      // A truncate leaves no marker on a row that was never written.
      boolean mayBeTruncated = table.spec().deletesOnTruncate() && change.claim().commit() != null;
      if (tiesWithDelete
          || mayBeFollowed
          || mayBeTruncated
          || !table.showsDeletesAbove(change.stamp())) {
        state = State.IN_DOUBT;
        return null;
      }
    }
    return late(tiesWithDelete ? change.stamped(change.stamp() + 1) : change);
  }

  /**
   * A change log's delete has its commit time, and the letter its version. The job would have
   * ordered them by their log, of which a marker says nothing.
   */
  private boolean mayBeOnEitherSide(long deletedAt) {
    Input input = input();
    if (table.spec().stamps() != StampKind.TIME_VERSION
        || change.claim().hasVersion()
        || !table.deleters().contains(input)) {
      return false;
    }
    // For a marker below the letter's stamp, a topic can be searched.
    return deletedAt > change.stamp()
        ? deletedAt <= change.time()
        : input.table() != null && deletedAt < change.stamp() && deletedAt >= change.time();
  }

  /**
   * A delete above the change's stamp may be another database row's, as when a row moves to an
   * archive. Or it came earlier in the change's own log, and the job would have gone above it.
   */
  private boolean mayOutlive(long deletedAt) {
    if (mayShareKey() || deletedAt <= change.stamp()) {
      return mayShareKey() && deletedAt >= change.stamp();
    }
    if (change.claim().hasVersion() || !table.deleters().contains(input())) {
      return false;
    }
    return table.spec().stamps() == StampKind.INTEGER_VERSION
        ? change.op() == Op.INSERT
        : !table.databaseDeletes() && deletedAt - change.stamp() <= LONGEST_RAISE;
  }

  private boolean mayShareKey() {
    SourceRow source = change.claim().source();
    return source != null && source.mayShareKey();
  }

  private @Nullable Wanted overDelete(Trace row) {
    if (cleared) {
      return change.ifUnordered() == null ? late(change.stamped(row.deletedAt() + 1)) : unordered();
    }
    if (input().table() != null) {
      giveUp(
          "the row was deleted, perhaps before this change or as another database row with the same key; `sluice reload` writes what the database holds now, and then discard this letter");
    } else {
      tiesWithDelete = true;
      state = State.IN_DOUBT;
    }
    return null;
  }

  private Input input() {
    return table.spec().inputs().get(change.input());
  }

  /** After {@code SET code = code + 1} another row has the key, and the job has let it stay. */
  private boolean predatesTheCommit(Trace row) {
    if (row.time().isEmpty()) {
      return table.spec().stamps() == StampKind.LOG_ORDER && row.stamp() < change.stamp();
    }
    return Instant.parse(row.time()).toEpochMilli() < change.time();
  }

  /** The job would have put a change above an earlier one of its log, whatever their stamps. */
  private @Nullable Wanted over(Trace row) {
    String origin = LogOrder.origin(change);
    TableSpec spec = table.spec();
    boolean latest = spec.mode() == TableSpec.Mode.LATEST;
    boolean byLog = !change.claim().hasVersion();
    if (latest && change.isDelete() && mayShareKey() && isOfAnotherCapture(row)) {
      // That table's row has the key, and the job has let it stay.
      state = State.OUTDATED;
      return null;
    }
    sharesOrigin =
        origin.equals(row.origin()) && !letter.place().isEmpty() && !LogOrder.isSnapshot(origin);
    if (byLog && latest && LogOrder.precedes(origin, row.origin()) && !isResent(row, -1)) {
      if (input().table() == null && wasSentLongBefore(row)) {
        giveUp(
            "the row is from a higher offset, yet was sent before the letter's record, so the topic may have been made again; `sluice reload` writes what it holds now");
      } else {
        state = State.OUTDATED;
      }
      return null;
    }
    boolean follows =
        LogOrder.precedes(row.origin(), origin)
            && (byLog
                ? !isResent(row, 1)
                : latest && !spec.hasChangeLog() && change.stamp() == row.stamp());
    if (follows && byLog && input().table() == null && wasSentLater(row)) {
      giveUp(
          "the row is from a lower offset, yet was sent after the letter was stored, so the topic may have been made again; `sluice reload` writes what it holds now");
      return null;
    }
    if (follows) {
      return late(change.stamped(Math.max(change.stamp(), row.stamp() + 1)));
    }
    return change.stamp() == Claim.FOLLOWS_LOG ? unordered() : late(change);
  }

  /** A row's origin names its log, and neither its primary key nor the table within a topic. */
  private boolean mayRemoveAnotherRow(Change delete, Trace row) {
    SourceRow source = change.claim().source();
    return delete.effect() == Effect.ERASE
        && delete.stamp() >= row.stamp()
        && source != null
        && source.mayShareKey()
        && (source.key() == SourceRow.ANY_KEY
            ? input().table() == null
            : !givesUpKey || table.spec().readsSeveralDatabaseTables());
  }

  private boolean isOfAnotherCapture(Trace row) {
    return input().table() != null
        && table.spec().inputs().stream()
            .anyMatch(
                other ->
                    other.table() != null
                        && !other.equals(input())
                        && other.isFeedOf(row.origin()));
  }

  private boolean wasSentLongBefore(Trace row) {
    return !row.time().isEmpty()
        && Instant.parse(row.time()).toEpochMilli() < change.time() - CLOCK_SKEW;
  }

  private boolean wasSentLater(Trace row) {
    return !row.time().isEmpty()
        && Instant.parse(row.time()).toEpochMilli() > Math.max(change.time(), letter.storedAt());
  }

  /**
   * Returns whether the commit times contradict the log's order, as they do when a change-log topic
   * resends, when a stream repeats what its snapshot had, and when a start without state takes a
   * new snapshot.
   *
   * @param order 1 if the change is after the row's in the log, and -1 if it is before
   */
  private boolean isResent(Trace row, int order) {
    boolean mayRepeat =
        change.claim().commit() != null
            || LogOrder.isSnapshot(row.origin())
            || LogOrder.isSnapshot(letter.origin());
    return mayRepeat
        && !row.time().isEmpty()
        && Long.signum(change.time() - Instant.parse(row.time()).toEpochMilli()) == -order;
  }

  /** A captured table's changes of one millisecond have keys that differ in their stamps alone. */
  private @Nullable Wanted appended(Trace row, Held held) {
    if (!row.exists() || input().table() == null) {
      return late(change);
    }
    boolean same =
        row.origin().isEmpty()
            ? rule.decide(late(change), held).outcome() == Mend.Outcome.SAME
            : row.origin().equals(LogOrder.origin(change));
    if (same) {
      state = State.OUTDATED;
      return null;
    }
    change = change.stamped(change.stamp() + 1);
    return late(change);
  }

  private @Nullable Wanted unordered() {
    giveUp(requireNonNull(change.ifUnordered()).reason());
    return null;
  }

  private static Wanted late(Change change) {
    return new Wanted(change, Wanted.Basis.LATE);
  }

  @Override
  public void done(Mend.Outcome outcome) {
    if (outcome == Mend.Outcome.NEWER && sharesOrigin) {
      giveUp(
          "another row of the same message holds the key, and HBase does not say which came first; `sluice reload` reads the whole message");
    } else if (outcome == Mend.Outcome.BLOCKED || outcome == Mend.Outcome.OTHERS) {
      giveUp("another writer's cell or delete is in the way of the row, and may be the newer");
    } else {
      state = outcome == Mend.Outcome.WRITE ? State.WRITTEN : State.OUTDATED;
    }
  }

  /** Ends the doubt: no delete outranks it. */
  void clear() {
    cleared = true;
    state = State.OPEN;
  }

  /** Ends the doubt: a delete outranks it. */
  void outdate() {
    state = State.OUTDATED;
  }

  void giveUp(String reason) {
    state = State.UNDECIDED;
    obstacle = reason;
  }
}
