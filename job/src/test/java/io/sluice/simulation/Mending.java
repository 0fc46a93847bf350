package io.sluice.simulation;

import static io.sluice.simulation.Sent.NULL;

import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.mend.Held;
import io.sluice.mend.Mend;
import io.sluice.mend.Wanted;
import io.sluice.simulation.Trace.Event;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Plays {@code dead-letters replay} and {@code verify --repair} around their real rule. Each reads
 * a row at one step, and writes it at a later one if the row's origin is still the same.
 */
final class Mending {
  private final Story story;
  private final Job job;
  private final Dice dice;
  private final Trace trace;
  private final Progress progress;
  private final HBaseModel hbase;
  private final Reader reader;
  private final Oracle oracle;
  private final List<Fact> letters = new ArrayList<>();
  private final boolean[] deletedOutsideJob = new boolean[Story.KEYS];
  private final int captured;
  private Runnable pending;
  private int moment;

  Mending(
      Story story,
      Oracle oracle,
      Job job,
      Dice dice,
      Trace trace,
      Progress progress,
      HBaseModel hbase,
      Reader reader) {
    this.story = story;
    this.oracle = oracle;
    this.job = job;
    this.dice = dice;
    this.trace = trace;
    this.progress = progress;
    this.hbase = hbase;
    this.reader = reader;
    captured = story.logs.stream().map(log -> log.feed).toList().indexOf(Shape.Feed.CAPTURED);
    for (int key = 0; key < story.keys; key++) {
      oracle.factsOf(key).stream()
          .filter(fact -> fact.letter && fact.force != Fact.Force.VOID)
          .forEach(letters::add);
    }
  }

  /** Writes what an earlier job left, before its state was lost and the database moved on. */
  void leaveOldRows() {
    // In patch, a later input's rows leave their key and version behind, repaired or not.
    boolean leaves =
        story.outsider == Story.Outsider.REPAIR
            && (story.shape.mode() == Shape.Mode.LATEST || story.logs.get(captured).input == 0);
    for (int key = 0; leaves && key < story.keys; key++) {
      if (isCapturedAlone(key) && dice.percent(60)) {
        String version = story.shape.version() == Shape.Version.INTEGER ? "4" : "" + Story.START;
        String[] row = {
          "" + key, version, "9", story.shape.filter() ? "in" : null, "old", "old", null
        };
        boolean deleted = dice.percent(25);
        Sent.Kind kind = deleted ? Sent.Kind.DELETE : Sent.Kind.UPDATE;
        Sent sent = new Sent(kind, row, deleted ? null : row, Story.START - 9, 0, false, 0, 0);
        Change old = job.changesOf(story, story.logs.get(captured), "old", sent).get(0);
        trace.note(() -> "an earlier job left " + sent);
        hbase.apply(job.layout.put(old.rowKey(), List.of(old)));
        progress.needsRepair[key] = true;
        deletedOutsideJob[key] = deleted;
      }
    }
  }

  private boolean isCapturedAlone(int key) {
    return oracle.factsOf(key).stream().allMatch(fact -> fact.log == captured);
  }

  void step() {
    if (pending != null) {
      write();
    } else if (story.outsider == Story.Outsider.REPAIR) {
      mayRepair(dice.below(story.keys));
    } else if (!letters.isEmpty()) {
      Fact letter = dice.oneOf(letters);
      if (letter.isBefore(progress.everRead)) {
        replay(letter);
      }
    }
  }

  /** Once the job is idle, all letters are replayed and the old rows repaired. */
  void finish() {
    write();
    for (Fact letter : letters) {
      replay(letter);
      write();
      // The snapshot stands for all that was committed before its pin.
      boolean beforePin = letter.sent.time() < story.logs.get(letter.log).pinTime;
      letter.force = beforePin ? Fact.Force.OPTIONAL : Fact.Force.BINDING;
    }
    for (int key = 0; key < story.keys; key++) {
      if (progress.needsRepair[key]) {
        moment = story.logs.get(captured).moments.size() - 1;
        // Guarantee 1's limit: a repair cannot write below the delete of a higher integer version.
        progress.needsRepair[key] =
            repair(key) == Mend.Outcome.BLOCKED
                && story.shape.order() == Shape.Version.INTEGER
                && deletedOutsideJob[key];
        write();
      }
    }
  }

  private void replay(Fact letter) {
    List<Change> changes =
        job.changesOf(story, story.logs.get(letter.log), "" + letter.offset, letter.sent.mended());
    // Of a move, only the new row was the letter.
    decide(Event.REPLAY, letter.key, changes.get(changes.size() - 1), Wanted.Basis.LATE);
  }

  private void mayRepair(int key) {
    Journal log = story.logs.get(captured);
    if (progress.saved[captured] < log.raceEnd()) {
      return;
    }
    while (log.moments.get(moment).offset() < progress.everRead[captured]) {
      moment++;
    }
    if (isCapturedAlone(key)) {
      moment = Math.min(log.moments.size() - 1, moment + dice.oneOf(0, 0, 1));
      repair(key);
    } else if (progress.isQuiet() && log.moments.get(moment).offset() == progress.saved[captured]) {
      repair(key);
    }
  }

  private Mend.Outcome repair(int key) {
    Journal log = story.logs.get(captured);
    Journal.Moment now = log.moments.get(moment);
    // The server's clock before the read, which no later commit precedes.
    long clock = now.offset() == 0 ? log.pinTime : log.records.get(now.offset() - 1).time();
    for (Sent later : log.records.subList(now.offset(), log.records.size())) {
      clock = Math.min(clock, later.time() - 1);
    }
    String[] row =
        Arrays.stream(now.rows())
            .filter(each -> each != null && Sent.key(each) == key)
            .findAny()
            .orElse(null);
    List<Change> changes = row == null ? List.of() : changesOf(Sent.Kind.SNAPSHOT, row, clock);
    deletedOutsideJob[key] |= changes.isEmpty();
    progress.repair(key, captured, now.offset());
    return decide(
        Event.REPAIR,
        key,
        changes.isEmpty() ? lackOf(key, clock) : changes.get(0),
        Wanted.Basis.CURRENT);
  }

  private List<Change> changesOf(Sent.Kind kind, String[] row, long clock) {
    Sent sent = new Sent(kind, row, null, clock, 0, false, 0, 0);
    return job.changesOf(story, story.logs.get(captured), "repair", sent);
  }

  private Change lackOf(int key, long clock) {
    String[] blank = {"" + key, NULL, NULL, story.shape.filter() ? NULL : null, NULL, NULL, null};
    Change delete = changesOf(Sent.Kind.DELETE, blank, clock).get(0).stamped(1);
    Cells.Builder names = new Cells.Builder();
    for (int column = 0; column < Sent.WIDTH; column++) {
      if (blank[column] != null) {
        names.mark(Bytes.toBytes(Sent.COLUMNS.get(column)), Cells.REMOVED);
      }
    }
    boolean byName = story.shape.mode() == Shape.Mode.PATCH || story.shape.shared();
    return byName && !story.shape.packed()
        ? delete.with(delete.effect(), names.build(), 0)
        : delete;
  }

  private Mend.Outcome decide(Event event, int key, Change change, Wanted.Basis basis) {
    String rowKey = Integer.toString(key);
    Mend mend = job.mendRule.decide(new Wanted(change, basis), Held.of(hbase.raw(rowKey)));
    trace.note(
        () ->
            "%s wants %s: %s"
                .formatted(
                    event,
                    Trace.text(job.layout.put(change.rowKey(), List.of(change))),
                    mend.outcome()));
    byte[] witness = witness(rowKey);
    if (mend.put() != null) {
      pending =
          () -> {
            if (Arrays.equals(witness, witness(rowKey))) {
              trace.add(event, () -> Trace.text(mend.put()));
              hbase.apply(mend.put());
              reader.look(rowKey);
            }
          };
    }
    return mend.outcome();
  }

  private void write() {
    Runnable write = pending;
    pending = null;
    if (write != null) {
      write.run();
    }
  }

  /** Returns the cell on which the write is conditional. */
  private byte[] witness(String rowKey) {
    byte[] qualifier = Bytes.toBytes(story.shape.packed() ? "row" : "origin");
    return hbase.get(rowKey).stream()
        .filter(cell -> Arrays.equals(cell.qualifier(), qualifier))
        .map(HBaseModel.Shown::value)
        .findAny()
        .orElse(null);
  }
}
