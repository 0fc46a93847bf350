package io.sluice.simulation;

import io.sluice.change.Change;
import io.sluice.change.Count;
import io.sluice.change.Item;
import io.sluice.flink.SavedState;
import io.sluice.simulation.Trace.Event;
import io.sluice.sink.SinkBridge;
import io.sluice.version.JobAttempt;
import io.sluice.version.KeyVersions;
import io.sluice.version.Referee;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.util.Bytes;

/** One history. It plays Flink's part around the real code, and lets the dice pick each step. */
final class Run {
  static final int MOST_CRASHES = 3;

  private final Story story;
  private final Job job;
  private final Dice dice;
  private final Trace trace;
  private final Mutant mutant;
  private final Oracle oracle;
  private final Progress progress;
  private final HBaseModel table = new HBaseModel();
  private final HBaseModel letters = new HBaseModel();
  private final Reader reader;
  private final Network network;
  private final List<Snapshot> snapshots;
  private final Mending outsider;

  private final List<SinkBridge> sinks = new ArrayList<>();
  private final KeyVersions[] state = new KeyVersions[Story.KEYS];
  private KeyVersions[] savedState = new KeyVersions[Story.KEYS];
  private Referee referee;
  private int attempts;
  private int crashesLeft;
  private long changesRead;
  private long serverClock;

  /** Unwinds a task, which may be blocked in the sink. */
  private static final class Crash extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Crash() {
      super(null, null, false, false);
    }
  }

  Run(Shape shape, Job job, Dice dice, Trace trace, Mutant mutant) {
    this.story = new Story(shape, dice);
    this.job = job;
    this.dice = dice;
    this.trace = trace;
    this.mutant = mutant;
    oracle = new Oracle(story);
    progress = new Progress(story, oracle);
    reader = new Reader(story, oracle, table, progress);
    network = new Network(dice, trace, this::land, () -> mayCrash(4));
    snapshots = story.logs.stream().map(log -> new Snapshot(story, dice, log)).toList();
    outsider = new Mending(story, oracle, job, dice, trace, progress, table, reader);
    crashesLeft = dice.below(MOST_CRASHES + 1);
  }

  /** Runs to the end of all logs, or throws the first {@link Violation}. */
  void play() throws InterruptedException {
    trace.note(
        () ->
            "%s; topic names primary key: %s, which is the key: %s, has positions: %s; marked writes: %d"
                .formatted(
                    story.shape.yaml(),
                    story.topicNamesPrimaryKey,
                    story.keyIsPrimary,
                    story.topicHasPositions,
                    story.markedWrites));
    for (int move = 0; move < story.movesBetweenTables; move++) {
      trace.count(Event.MOVE_BETWEEN_TABLES);
    }
    outsider.leaveOldRows();
    startTasks();
    while (!attempt()) {
      restart();
    }
    while (network.step()) {
      // Only a mutant has left anything under way.
      continue;
    }
    network.landStrays();
    outsider.finish();
    reader.checkpoint(true);
    if (letters.rowCount() != oracle.deadLetters()) {
      throw new Violation(
          Violation.Kind.MISCOUNTED,
          letters.rowCount() + " dead letters for " + oracle.deadLetters() + " bad records");
    }
  }

  private boolean attempt() throws InterruptedException {
    int reads = dice.oneOf(25, 45, 80);
    int checkpoints = dice.oneOf(0, 5, 12);
    try {
      for (int log = unreadLog(); log >= 0; log = unreadLog()) {
        mayCrash(4);
        if (dice.percent(checkpoints)) {
          checkpoint();
        } else if (story.outsider != Story.Outsider.NONE && dice.percent(12)) {
          outsider.step();
        } else if (dice.percent(5)) {
          compact(dice.below(story.keys));
        } else if (dice.percent(reads)) {
          read(log);
        } else {
          network.step();
        }
      }
      checkpoint();
      return true;
    } catch (Crash crash) {
      return false;
    }
  }

  private int unreadLog() {
    int count = story.logs.size();
    int first = dice.below(count);
    for (int tried = 0; tried < count; tried++) {
      int log = (first + tried) % count;
      if (progress.read[log] < story.logs.get(log).records.size()) {
        return log;
      }
    }
    return -1;
  }

  private void read(int log) throws InterruptedException {
    Journal journal = story.logs.get(log);
    // The stream starts only once a checkpoint holds the snapshot.
    if (progress.saved[log] < 0 && progress.read[log] >= 0) {
      checkpoint();
    }
    int offset = progress.next(log);
    Sent sent = offset < 0 ? snapshots.get(log).read(offset) : journal.records.get(offset);
    if (sent == null) {
      return;
    }

    trace.add(
        offset < 0
            ? Event.SNAPSHOT_ROW
            : journal.feed == Shape.Feed.BACKFILL ? Event.BACKFILL_ROW : Event.RECORD,
        () ->
            "log %d (%s) offset %d: %s"
                .formatted(log, story.shape.source(journal.input), offset, sent));
    changesRead += sent.moves() ? 2 : 1;
    List<Item> items = new ArrayList<>(2);
    job.route(story, journal, offset < 0 ? "snapshot" : Integer.toString(offset), sent, items::add);
    for (Item item : items) {
      if (item instanceof Change change && !change.bypassesState()) {
        judge(change);
      } else {
        write(item, log);
      }
    }
  }

  private void judge(Change change) throws InterruptedException {
    int key = change.rowKey()[0] - '0';
    List<Item> winners = new ArrayList<>(1);
    long received = job.counts[Count.RECEIVED.ordinal()];
    state[key] =
        referee.judge(change, state[key] == null ? KeyVersions.NONE : state[key], winners::add);
    // A database row that is written again counts as a change of its own.
    changesRead += job.counts[Count.RECEIVED.ordinal()] - received;
    if (mutant == Mutant.NO_DELETE_IN_STATE && change.isDelete()) {
      state[key] = null;
    }
    for (Item winner : winners) {
      write(winner, key);
    }
  }

  private void write(Item item, int hash) throws InterruptedException {
    if (!(item instanceof Change)) {
      job.tally.add(Count.DEAD_LETTERS);
    }
    sinks.get(hash % sinks.size()).add(item);
  }

  private void land(int target, Put put) {
    if (target > 0) {
      letters.apply(put);
      return;
    }
    table.apply(mutant == Mutant.HBASE_CLOCK ? atServerTime(put) : put);
    reader.look(Bytes.toString(put.getRow()));
  }

  /** Keeps the order within the put, so that only the order between puts is the server's. */
  private Put atServerTime(Put put) {
    List<Cell> cells = put.getFamilyCellMap().values().stream().flatMap(List::stream).toList();
    TreeSet<Long> stamps = new TreeSet<>(cells.stream().map(Cell::getTimestamp).toList());
    Put timed = new Put(put.getRow());
    for (Cell cell : cells) {
      byte[] family = CellUtil.cloneFamily(cell);
      timed
          .getFamilyCellMap()
          .computeIfAbsent(family, unused -> new ArrayList<>())
          .add(
              new KeyValue(
                  put.getRow(),
                  family,
                  CellUtil.cloneQualifier(cell),
                  serverClock + stamps.headSet(cell.getTimestamp()).size(),
                  KeyValue.Type.codeToType(cell.getType().getCode()),
                  CellUtil.cloneValue(cell)));
    }
    serverClock += stamps.size();
    return timed;
  }

  private void checkpoint() throws InterruptedException {
    if (mutant != Mutant.NO_DRAIN) {
      for (SinkBridge sink : sinks) {
        sink.drain();
      }
    }
    mayCrash(5);
    progress.checkpoint();
    snapshots.forEach(Snapshot::checkpoint);
    trace.add(Event.CHECKPOINT, () -> "at " + Arrays.toString(progress.saved));
    // This mutant is to be found by its end result, not by its first checkpoint.
    if (mutant != Mutant.NO_DRAIN) {
      reader.checkpoint(false);
      checkCounters();
    }
    int key = dice.below(story.keys);
    if (state[key] != null && dice.percent(40) && progress.forget(key)) {
      trace.add(Event.EXPIRY, () -> "of key " + key);
      state[key] = null;
    }
    savedState = state.clone();
    if (story.outsider != Story.Outsider.NONE) {
      outsider.step();
    }
  }

  private void checkCounters() {
    long outcomes = 0;
    for (Count count : Count.values()) {
      outcomes += count.isOutcome() ? job.counts[count.ordinal()] : 0;
    }
    long received = job.counts[Count.RECEIVED.ordinal()];
    long buffered = sinks.stream().mapToLong(SinkBridge::bufferedBytes).sum();
    if (received != changesRead || outcomes != changesRead || buffered != 0) {
      throw new Violation(
          Violation.Kind.MISCOUNTED,
          "%d changes were read, %d received, %d have an outcome, and %d bytes are buffered"
              .formatted(changesRead, received, outcomes, buffered));
    }
  }

  private void compact(int key) {
    trace.add(Event.FLUSH, () -> "");
    table.flush();
    if (story.shape.mode() != Shape.Mode.HISTORY && dice.percent(70)) {
      // HBase's clock is that of the story, or days ahead of it as in a backlog.
      long now = story.time(0) + TimeUnit.DAYS.toMillis(dice.oneOf(0, 3, 400));
      long keptFrom = now - job.markersLastMillis;
      trace.add(Event.COMPACTION, () -> "of row " + key + " drops markers below " + keptFrom);
      table.compact(Integer.toString(key), keptFrom);
      reader.look(Integer.toString(key));
    }
  }

  private void mayCrash(int percent) {
    if (crashesLeft > 0 && dice.percent(percent)) {
      crashesLeft--;
      throw new Crash();
    }
  }

  private void restart() {
    network.crash();
    trace.add(Event.CRASH, () -> "");
    if (!story.shape.inputs().contains(Shape.Feed.CAPTURED) && dice.percent(20)) {
      trace.add(Event.LOST_STATE, () -> "all logs are read again from their start");
      progress.loseState();
      savedState = new KeyVersions[Story.KEYS];
    }
    progress.restore();
    Arrays.setAll(progress.read, log -> snapshots.get(log).restore(progress.read[log]));
    for (int key = 0; key < state.length; key++) {
      state[key] = savedState[key] == null ? null : SavedState.restored(savedState[key]);
    }
    int before = sinks.size();
    startTasks();
    if (sinks.size() != before) {
      trace.add(Event.RESCALE, () -> "from " + before + " to " + sinks.size());
    }
  }

  private void startTasks() {
    Arrays.fill(job.counts, 0);
    changesRead = 0;
    long startedAt = story.time(0) + attempts;
    referee =
        new Referee(
            job.table,
            name -> job.tally,
            new JobAttempt(startedAt, attempts > 0, () -> startedAt, story.markedWrites));
    attempts++;
    sinks.clear();
    for (int tasks = dice.oneOf(1, 1, 2, 3); tasks > 0; tasks--) {
      sinks.add(new SinkBridge(dice.oneOf(job.pipelines), job.layout, network, job.tally));
    }
  }
}
