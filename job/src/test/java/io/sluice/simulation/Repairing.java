package io.sluice.simulation;

import static io.sluice.simulation.Sent.NULL;

import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.mend.Mend;
import io.sluice.mend.Wanted;
import io.sluice.simulation.Trace.Event;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.util.Bytes;

/** Plays {@code verify --repair} of the one captured table. */
final class Repairing implements Command {
  private final Story story;
  private final Job job;
  private final Dice dice;
  private final Progress progress;
  private final Oracle oracle;
  private final CommandWriter writer;
  private final int captured;
  private int moment;

  Repairing(CommandContext context) {
    story = context.story();
    job = context.job();
    dice = context.dice();
    progress = context.progress();
    oracle = context.oracle();
    writer = context.writer();
    captured = story.logs.stream().map(log -> log.feed).toList().indexOf(Shape.Feed.CAPTURED);
  }

  /** Writes what an earlier job left, before its state was lost and the database moved on. */
  void leaveOldRows(HBaseModel hbase, Trace trace) {
    // In patch, a later input's rows leave their key and version behind, repaired or not.
    boolean leaves = story.shape.mode() == Shape.Mode.LATEST || story.logs.get(captured).input == 0;
    for (int key = 0; leaves && key < story.keys; key++) {
      if (isCapturedAlone(key) && dice.percent(60)) {
        String version = story.shape.version() == Shape.Version.INTEGER ? "4" : "" + Story.START;
        String[] row = {
          "" + key, version, "9", story.shape.filter() ? "in" : null, "old", "old", null
        };
        boolean deleted = dice.percent(25);
        Sent.Kind kind = deleted ? Sent.Kind.DELETE : Sent.Kind.UPDATE;
        Sent sent = new Sent(kind, row, deleted ? null : row, Story.START - 9, 0, false, 0, 0);
        Change old = job.changesOf(story, story.logs.get(captured), "0", sent).get(0);
        trace.note(() -> "an earlier job left " + sent);
        hbase.apply(job.layout.put(old.rowKey(), List.of(old)));
        progress.needsRepair[key] = true;
      }
    }
  }

  private boolean isCapturedAlone(int key) {
    return oracle.factsOf(key).stream().allMatch(fact -> fact.log == captured);
  }

  @Override
  public void step() {
    if (!writer.write()) {
      mayRepair(dice.below(story.keys));
    }
  }

  @Override
  public void finish() {
    writer.drain();
    for (int key = 0; key < story.keys; key++) {
      if (progress.needsRepair[key]) {
        moment = story.logs.get(captured).moments.size() - 1;
        progress.needsRepair[key] = false;
        repair(key);
        writer.drain();
      }
    }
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

  private void repair(int key) {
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
    progress.repair(key, captured, now.offset());
    Change change = changes.isEmpty() ? lackOf(key, clock) : changes.get(0);
    writer.start(
        Event.REPAIR,
        new Wanted(change, Wanted.Basis.CURRENT),
        // The command reports a row that it cannot write, and exits 1.
        outcome -> progress.needsRepair[key] |= outcome == Mend.Outcome.BLOCKED);
  }

  private List<Change> changesOf(Sent.Kind kind, String[] row, long clock) {
    Sent sent = new Sent(kind, row, null, clock, 0, false, 0, 0);
    return job.changesOf(story, story.logs.get(captured), "repair:0", sent);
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
}
