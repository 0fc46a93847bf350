package io.sluice.simulation;

import static io.sluice.simulation.Sent.F;
import static io.sluice.simulation.Sent.ID;
import static io.sluice.simulation.Sent.NULL;
import static io.sluice.simulation.Sent.PK;
import static io.sluice.simulation.Sent.V;

import io.sluice.simulation.Fact.Force;
import io.sluice.simulation.Shape.Feed;
import io.sluice.simulation.Shape.Mode;
import io.sluice.simulation.Shape.Version;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Says what each record of a story means, by docs/guarantees.md and docs/modes.md. It sees whole
 * logs at once, and uses nothing of the job.
 */
final class Oracle {
  private final Story story;
  private final Shape shape;
  private final List<List<Fact>> byKey = new ArrayList<>();
  private int deadLetters;

  /** Of the log being read: each key's last change that counts. */
  private final Fact[] last = new Fact[Story.KEYS];

  private final Fact[] topVersion = new Fact[Story.KEYS];

  /** By key and source row: its last change that counts, and the resend that has passed for new. */
  private final Map<Integer, Fact> lastOfRow = new HashMap<>();

  private final Map<Integer, Integer> passingResend = new HashMap<>();

  Oracle(Story story) {
    this.story = story;
    this.shape = story.shape;
    for (int key = 0; key < story.keys; key++) {
      byKey.add(new ArrayList<>());
    }
    for (int log = 0; log < story.logs.size(); log++) {
      read(log, story.logs.get(log));
    }
    for (List<Fact> facts : byKey) {
      if (shape.mode() == Mode.PATCH) {
        narrowToOwnColumns(facts);
      }
      Order.settle(story, facts);
    }
  }

  List<Fact> factsOf(int key) {
    return byKey.get(key);
  }

  /** Returns whether several source rows have this key, together or in turn. */
  boolean hasRivals(int key) {
    return hasRivals(factsOf(key), false);
  }

  /** Returns whether the timestamp of a database's row depends on how far another log has come. */
  boolean dependsOnOtherLogs(int key) {
    return hasRivals(factsOf(key), true)
        || (shape.hasDatabase()
            && shape.order() == Version.TIME
            && Order.hasTiedMessages(factsOf(key)));
  }

  /** Returns whether two logs have changes of the key that have no order. */
  boolean hasUnorderedLogs(int key) {
    List<Fact> facts = factsOf(key).stream().filter(fact -> fact.bit != 0).toList();
    return facts.stream()
        .anyMatch(
            one ->
                facts.stream()
                    .anyMatch(
                        other ->
                            one.log != other.log
                                && !one.isNewerThan(other)
                                && !other.isNewerThan(one)));
  }

  static boolean hasRivals(List<Fact> facts, boolean inTwoLogs) {
    for (Fact one : facts) {
      for (Fact other : facts) {
        if (one.isRivalOf(other) && (one.log != other.log || !inTwoLogs)) {
          return true;
        }
      }
    }
    return false;
  }

  int deadLetters() {
    return deadLetters;
  }

  private void read(int log, Journal journal) {
    Arrays.fill(last, null);
    Arrays.fill(topVersion, null);
    lastOfRow.clear();
    passingResend.clear();
    if (journal.feed == Feed.CAPTURED) {
      for (String[] row : journal.moments.get(0).rows()) {
        if (row != null && passes(row)) {
          Sent sent = Sent.read(row, journal.pinTime, journal.table);
          change(log, Fact.AT_PIN, sent, row, false);
          // The snapshot may come too late to see a row that changes while it runs.
          int key = Sent.key(row);
          last[key].force = journal.races(Sent.place(row)) ? Force.OPTIONAL : Force.BINDING;
        }
      }
    }
    for (int offset = 0; offset < journal.records.size(); offset++) {
      Sent sent = journal.records.get(offset);
      if (journal.feed == Feed.MESSAGES) {
        message(log, offset, sent);
      } else if (journal.feed == Feed.OLD_WRITER) {
        Fact fact = add(log, offset, sent, sent.row(), sent.kind() == Sent.Kind.DELETE);
        fact.adopted = true;
        fact.time = shape.order() == Version.TIME && !fact.delete ? fact.version : sent.time();
      } else if (journal.feed == Feed.BACKFILL) {
        backfilled(log, offset, sent);
      } else {
        rowChange(log, offset, sent);
      }
    }
  }

  private void backfilled(int log, int offset, Sent sent) {
    if (passes(sent.row())) {
      long version = version(sent.row());
      add(log, offset, sent, sent.row(), false).time =
          Math.max(1, shape.order() == Version.TIME ? version - 1 : 1024 * version);
    }
  }

  private boolean passes(String[] row) {
    return !shape.filter() || Sent.PASSES.equals(row[F]);
  }

  private void message(int log, int offset, Sent sent) {
    int key = Sent.key(sent.row());
    boolean tombstone = sent.kind() == Sent.Kind.TOMBSTONE;
    boolean history = shape.mode() == Mode.HISTORY;
    if (sent.kind() == Sent.Kind.UPSERT && !passes(sent.row())) {
      return;
    }
    if (sent.bad()) {
      deadLetters++;
      letter(log, offset, sent).time = timeOfMessage(sent);
      return;
    }
    if (tombstone && shape.order() == Version.INTEGER && (history || last[key] == null)) {
      deadLetters++;
      if (!history
          && byKey.get(key).stream()
              .anyMatch(fact -> fact.log == log && fact.force == Force.OPTIONAL)) {
        // It follows a dead letter of its partition, if that has been replayed by then.
        Fact fact = add(log, offset, sent, sent.row(), true);
        fact.force = Force.OPTIONAL;
        fact.followsLog = true;
      }
      return;
    }
    Fact fact = add(log, offset, sent, sent.row(), sent.kind() != Sent.Kind.UPSERT);
    last[key] = fact;
    fact.time = timeOfMessage(sent);
    if (tombstone || shape.order() == Version.NONE) {
      fact.followsLog = !history;
      return;
    }

    if (history) {
      return;
    }
    Fact top = topVersion[key];
    long lead = top == null ? 1 : version(sent.row()) - version(top.sent.row());
    if (lead == 0 && isSame(fact, top) && differsBySteps(fact, top)) {
      fact.followsLog = true;
      fact.force = Force.OPTIONAL;
    } else if (lead < 0 || (lead == 0 && isSame(fact, top))) {
      // In patch a late message still fills what nothing newer has set.
      fact.force = lead < 0 && shape.mode() == Mode.PATCH ? Force.BINDING : Force.VOID;
    } else {
      followTombstone(fact);
    }
  }

  /** Returns whether the job read a message with wrong steps, and its repeat with the right. */
  private boolean differsBySteps(Fact repeat, Fact first) {
    int start = story.logs.get(repeat.log).start;
    return story.outsider == Story.Outsider.RELOAD_CORRECTED
        && first.offset < start
        && repeat.offset >= start
        && first.sent.row()[Sent.A] != null;
  }

  /**
   * Places a message that is the newest of its partition. Beside a database and in patch, a
   * tombstone keeps out the versions from before its time.
   */
  private void followTombstone(Fact fact) {
    boolean keptOut =
        shape.order() == Version.TIME
            && (shape.hasDatabase() || shape.mode() == Mode.PATCH)
            && byKey.get(fact.key).stream()
                .filter(each -> each.log == fact.log && each.sent.kind() == Sent.Kind.TOMBSTONE)
                .anyMatch(tombstone -> fact.time < tombstone.time);
    if (keptOut) {
      fact.force = shape.mode() == Mode.PATCH ? Force.BINDING : Force.VOID;
    } else {
      fact.followsLog = true;
      topVersion[fact.key] = fact;
    }
  }

  /**
   * A patch or a shared table takes a null for content, which a message without that column lacks.
   */
  private boolean isSame(Fact one, Fact other) {
    return (shape.shared() || shape.mode() == Mode.PATCH) && !shape.packed()
        ? Arrays.equals(one.sent.row(), other.sent.row()) && one.delete == other.delete
        : Arrays.equals(one.cells, other.cells);
  }

  private long timeOfMessage(Sent sent) {
    boolean tombstone = sent.kind() == Sent.Kind.TOMBSTONE;
    return switch (shape.order()) {
      case NONE -> sent.time();
      case TIME -> tombstone ? sent.time() : version(sent.row());
      case INTEGER ->
          tombstone ? 0 : 1024 * version(sent.row()) + (sent.kind() == Sent.Kind.DELETE ? 2 : 1);
    };
  }

  private void rowChange(int log, int offset, Sent sent) {
    boolean history = shape.mode() == Mode.HISTORY;
    String[] gone = sent.moves() ? sent.before() : sent.row();
    if ((sent.moves() || sent.kind() == Sent.Kind.DELETE) && (!history || passes(gone))) {
      change(log, offset, sent, gone, true);
    }
    if (sent.kind() == Sent.Kind.DELETE) {
      return;
    }
    if (passes(sent.row())) {
      if (sent.bad()) {
        deadLetters++;
        letter(log, offset, sent).time = timeOfRow(sent, sent.row(), false);
      } else {
        change(log, offset, sent, sent.row(), false);
      }
    } else if (!history && sent.before() != null && !sent.moves()) {
      // The row leaves the filter. A before image with a null may be partial, and proves nothing.
      if (passes(sent.before()) || Arrays.asList(sent.before()).contains(NULL)) {
        change(log, offset, sent, sent.row(), true);
      }
    }
  }

  private void change(int log, int offset, Sent sent, String[] row, boolean delete) {
    int key = Sent.key(row);
    Fact fact = add(log, offset, sent, row, delete);
    fact.followsLog = true;
    fact.time = timeOfRow(sent, row, delete);
    if ((delete && isAnothers(fact, row)) || (sent.resendEnd() > 0 && isKnownResend(fact))) {
      fact.force = Force.VOID;
      return;
    }
    if (shape.mode() == Mode.HISTORY && repeats(fact, last[key])) {
      fact.force = Force.OPTIONAL;
    }
    Fact previous = lastOfRow.get(rowOf(fact));
    if (previous != null && previous.delete && !delete && Sent.UNAVAILABLE.equals(row[Sent.B])) {
      // A resend that lacks a value has no row to take it from, and is a dead letter.
      fact.force = Force.OPTIONAL;
    }
    last[key] = fact;
    lastOfRow.put(rowOf(fact), fact);
    if (shape.mode() == Mode.PATCH && Sent.UNAVAILABLE.equals(row[Sent.B]) && !delete) {
      // The job may know the value that was left out, and write it as part of this change.
      Fact known = add(log, offset, sent, sent.before(), false);
      known.force = Force.OPTIONAL;
      known.touches = 1 << Sent.B;
      known.followsLog = true;
      known.time = fact.time;
    }
  }

  /** Returns whether another table's change stores just what the one before it in a topic did. */
  private static boolean repeats(Fact fact, Fact previous) {
    return previous != null
        && previous.sent.table() != fact.sent.table()
        && previous.sent.time() == fact.sent.time()
        && previous.delete == fact.delete
        && Arrays.equals(previous.cells, fact.cells);
  }

  /** A history does not tell source rows apart. */
  private int rowOf(Fact fact) {
    return fact.key + (shape.mode() == Mode.HISTORY ? 0 : Story.KEYS * fact.sourceRow);
  }

  /**
   * Returns whether a delete is of a row that no longer holds the key, where source rows do not say
   * so: in a history, and in a topic that names no primary key.
   */
  private boolean isAnothers(Fact delete, String[] row) {
    Fact holder = lastOfRow.get(rowOf(delete));
    if (holder == null
        || holder.delete
        || holder.sent.table() != delete.sent.table()
        || !holder.sent.moves()
        || !delete.sent.moves()) {
      return false;
    }
    if (!story.identifiesRows(story.logs.get(delete.log))) {
      return holder.sent.time() == delete.sent.time() && holder.sent.row() != row;
    }
    return shape.mode() == Mode.HISTORY && !holder.sent.row()[PK].equals(row[PK]);
  }

  /** A dead letter counts only once it is replayed, and then has its place in its log. */
  private Fact letter(int log, int offset, Sent sent) {
    Fact fact = add(log, offset, sent, sent.row(), false);
    fact.letter = true;
    fact.followsLog = story.logs.get(log).feed.isChangeLog() || shape.order() == Version.NONE;
    fact.force = story.outsider == Story.Outsider.REPLAY ? Force.OPTIONAL : Force.VOID;
    return fact;
  }

  /** Once one change of a resend has passed for new, those after it follow. */
  private boolean isKnownResend(Fact fact) {
    Fact previous = lastOfRow.get(rowOf(fact));
    Sent sent = fact.sent;
    if (previous != null && passingResend.getOrDefault(rowOf(fact), 0) != sent.resendEnd()) {
      boolean older = sent.commit() < previous.sent.commit() && sent.time() < previous.sent.time();
      if ((older && story.topicHasPositions)
          || sent.row() == previous.sent.row() && fact.delete == previous.delete) {
        return true;
      }
    }
    passingResend.put(rowOf(fact), sent.resendEnd());
    return false;
  }

  private long timeOfRow(Sent sent, String[] row, boolean delete) {
    if (shape.order() == Version.NONE) {
      return sent.time();
    }
    boolean replaces = sent.before() != null && row != sent.before();
    long time = Math.max(timeOfVersion(row), replaces ? timeOfVersion(sent.before()) + 1 : 0);
    long former = replaces ? version(sent.before()) : -1;
    boolean raises = replaces ? former >= 0 && version(row) > former : version(row) >= 0;
    return shape.order() == Version.TIME && (delete || !raises)
        ? Math.max(time, sent.time())
        : time;
  }

  private long timeOfVersion(String[] row) {
    return shape.order() == Version.TIME
        ? version(row) + 1
        : 1024 * Math.max(0, version(row)) + 513;
  }

  private static long version(String[] row) {
    return row[V].equals(NULL) ? -1 : Long.parseLong(row[V]);
  }

  private Fact add(int log, int offset, Sent sent, String[] row, boolean delete) {
    Fact fact = new Fact(log, offset, Sent.key(row), sent, delete);
    boolean patches = shape.mode() == Mode.PATCH;
    Journal journal = story.logs.get(log);
    if (journal.feed.isChangeLog()) {
      fact.sourceRow =
          sent.table() * DatabaseTable.ROWS + (story.identifiesRows(journal) ? Sent.place(row) : 0);
    }
    fact.version = row[V] == null ? -1 : version(row);
    fact.races = offset < journal.raceEnd();
    fact.unsaved = patches && offset >= 0 && offset < journal.start;
    fact.group = patches ? journal.input : 0;
    fact.erases = delete && fact.group == 0;
    for (int column = 0; column < Sent.WIDTH; column++) {
      String value = row[column];
      boolean clears = delete && !fact.erases;
      if (delete && shape.mode() != Mode.HISTORY) {
        fact.touches &= clears && value == null ? ~(1 << column) : Fact.ALL_COLUMNS;
      } else if (Sent.UNAVAILABLE.equals(value) || (patches && value == null)) {
        fact.touches &= ~(1 << column);
      } else if (!NULL.equals(value)) {
        fact.cells[column] = value;
      }
    }
    byKey.get(fact.key).add(fact);
    return fact;
  }

  /**
   * In patch, a later input's delete removes the columns that it names, but for key and version.
   */
  private void narrowToOwnColumns(List<Fact> facts) {
    int[] named = new int[shape.inputs().size()];
    int[] written = new int[shape.inputs().size()];
    for (Fact fact : facts) {
      if (fact.force != Force.VOID && !fact.adopted) {
        named[story.logs.get(fact.log).input] |= fact.touches;
        written[story.logs.get(fact.log).input] |=
            fact.letter || fact.offset < story.logs.get(fact.log).start && fact.offset >= 0
                ? 0
                : fact.touches;
      }
    }
    int common = 1 << ID | (shape.version() == Version.NONE ? 0 : 1 << V);
    for (Fact fact : facts) {
      int input = story.logs.get(fact.log).input;
      if (fact.delete && input > 0) {
        fact.touches = named[input] & ~common;
        // A column of a replay or a reload is this input's only if that has written it.
        fact.force =
            named[input] != written[input] && fact.force == Force.BINDING
                ? Force.OPTIONAL
                : fact.force;
        // A column goes once the job learns that it is this input's, which may be later.
        fact.atomic = fact.sourceRow != Fact.NO_SOURCE_ROW;
      }
    }
  }
}
