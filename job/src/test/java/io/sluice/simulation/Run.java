package io.sluice.simulation;

import io.sluice.change.Change;
import io.sluice.change.Count;
import io.sluice.change.DeadLetter;
import io.sluice.change.Item;
import io.sluice.simulation.Trace.Event;
import io.sluice.sink.SinkBridge;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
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
  private final Versions versions;
  private final CommandContext commandContext;
  private Command command = Command.NONE;

  private final List<SinkBridge> sinks = new ArrayList<>();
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
    versions = new Versions(story, job, table, mutant);
    commandContext =
        new CommandContext(
            story,
            oracle,
            job,
            dice,
            progress,
            new CommandWriter(story, job, trace, table, reader, versions, progress));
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
    prepare();
    startTasks();
    while (!attempt()) {
      restart();
    }
    while (network.step()) {
      // Only a mutant has left anything under way.
      continue;
    }
    network.landStrays();
    command.finish();
    crashesLeft = 0;
    command = Command.NONE;
    checkpoint();
    network.landStrays();
    reader.checkpoint(true);
    checkDeadLetters();
  }

  private void checkDeadLetters() {
    // Which changes lack the one before them, and so are dead letters, depends on the job's start.
    boolean sawAll =
        story.logs.stream().allMatch(log -> log.start == 0 || log.feed == Shape.Feed.OLD_WRITER);
    // A tombstone without a version is no dead letter if it finds a row that it can follow.
    boolean certain =
        story.shape.order() != Shape.Version.INTEGER
            || story.shape.mode() == Shape.Mode.HISTORY
            || (story.outsider == Story.Outsider.NONE && !progress.hasCrashed());
    // So is a change that leaves a row without a value, or a delete below a backfilled integer.
    boolean mayBeMore =
        story.database != null
            && (story.database.omitsUnchanged
                || (story.shape.has(Shape.Feed.BACKFILL)
                    && story.shape.order() == Shape.Version.INTEGER));
    if (sawAll
        && certain
        && !(mayBeMore && letters.rowCount() > oracle.deadLetters())
        && letters.rowCount() != oracle.deadLetters()) {
      throw new Violation(
          Violation.Kind.MISCOUNTED,
          letters.rowCount() + " dead letters for " + oracle.deadLetters() + " bad records");
    }
  }

  /** Writes what the table holds before the history starts, and picks its command. */
  private void prepare() {
    if (story.oldWriter != null) {
      story.oldWriter.write(table);
      story.oldWriter.log.records.forEach(sent -> trace.add(Event.ADOPTED_ROW, sent::toString));
      trace.note(() -> "the cut-over is at " + story.oldWriter.cutOver);
    }
    switch (story.outsider) {
      case NONE -> {}
      case REPLAY -> command = new Replaying(commandContext);
      case REPAIR -> {
        Repairing repairing = new Repairing(commandContext);
        repairing.leaveOldRows(table, trace);
        versions.loseState(Story.START - 1);
        command = repairing;
      }
      case RELOAD, RELOAD_ADDED -> command = new Reloading(commandContext);
      case RELOAD_CORRECTED -> {
        runWithWrongSteps();
        command = new Reloading(commandContext);
      }
    }
  }

  private void runWithWrongSteps() {
    versions.start(Story.START);
    for (Journal log : story.logs) {
      for (int offset = 0; offset < log.start; offset++) {
        for (Change change :
            job.changesOf(story, log, "" + offset, log.records.get(offset).misread())) {
          for (Item item : versions.judge(change)) {
            if (item instanceof Change write) {
              Put put = job.layout.put(write.rowKey(), List.of(write));
              trace.note(() -> "wrong steps wrote " + Trace.text(put));
              table.apply(put);
            }
          }
        }
      }
    }
    versions.changeSteps();
    versions.checkpoint();
  }

  private boolean attempt() throws InterruptedException {
    int reads = dice.oneOf(25, 45, 80);
    int checkpoints = dice.oneOf(0, 5, 12);
    try {
      learn();
      for (int log = unreadLog(); log >= 0; log = unreadLog()) {
        mayCrash(4);
        if (dice.percent(checkpoints)) {
          checkpoint();
        } else if (story.outsider != Story.Outsider.NONE && dice.percent(12)) {
          stepCommand();
        } else if (dice.percent(15) && !versions.announced.isEmpty()) {
          learn();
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
    job.route(
        story, journal, offset < 0 ? "snapshot:0" : Integer.toString(offset), sent, items::add);
    for (Item item : items) {
      if (item instanceof Change change && !change.bypassesState()) {
        judge(change);
      } else {
        write(item, log);
      }
    }
  }

  private void judge(Change change) throws InterruptedException {
    writeAll(
        () -> {
          List<Item> items = versions.judge(change);
          for (Item item : items) {
            if (item instanceof DeadLetter letter
                && letter.reason().startsWith("another database row has the same key")) {
              progress.reportSurvivor(Sent.key(change.rowKey()));
            } else if (item instanceof DeadLetter letter
                && letter.reason().startsWith("the row stays, as only a reload")) {
              progress.reportUnidentified(Sent.key(change.rowKey()));
            }
          }
          return items;
        });
  }

  private void stepCommand() throws InterruptedException {
    command.step();
    if (command.hasEnded()) {
      learn();
    }
  }

  private void learn() throws InterruptedException {
    writeAll(versions::learn);
  }

  private void writeAll(Supplier<List<Item>> rule) throws InterruptedException {
    long received = job.counts[Count.RECEIVED.ordinal()];
    List<Item> items = rule.get();
    // A row that is written again, or a marker that is added, counts as a change of its own.
    changesRead += job.counts[Count.RECEIVED.ordinal()] - received;
    for (Item item : items) {
      write(item, item instanceof Change change ? Sent.key(change.rowKey()) : 0);
    }
  }

  private void write(Item item, int hash) throws InterruptedException {
    if (!(item instanceof Change)) {
      job.tally.add(Count.DEAD_LETTERS);
      trace.note(() -> "rejected: " + ((DeadLetter) item).reason());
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

  private void drain() throws InterruptedException {
    for (SinkBridge sink : sinks) {
      sink.drain();
    }
  }

  private void checkpoint() throws InterruptedException {
    learn();
    if (mutant != Mutant.NO_DRAIN) {
      drain();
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
    if (versions.knows(key) && dice.percent(40) && progress.forget(key)) {
      trace.add(Event.EXPIRY, () -> "of key " + key);
      versions.forget(key);
    }
    versions.checkpoint();
    if (dice.percent(60)) {
      stepCommand();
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
    if (!story.shape.has(Shape.Feed.CAPTURED)
        && story.outsider == Story.Outsider.NONE
        && !story.shape.adopt()
        && !progress.hasLostState()
        && dice.percent(20)) {
      trace.add(Event.LOST_STATE, () -> "all logs are read again from their start");
      progress.loseState();
      versions.loseState(story.time(0));
    }
    progress.restore();
    Arrays.setAll(progress.read, log -> snapshots.get(log).restore(progress.read[log]));
    int before = sinks.size();
    startTasks();
    if (sinks.size() != before) {
      trace.add(Event.RESCALE, () -> "from " + before + " to " + sinks.size());
    }
  }

  private void startTasks() {
    Arrays.fill(job.counts, 0);
    changesRead = 0;
    versions.start(story.time(0));
    sinks.clear();
    for (int tasks = dice.oneOf(1, 1, 2, 3); tasks > 0; tasks--) {
      sinks.add(new SinkBridge(dice.oneOf(job.pipelines), job.layout, network, job.tally));
    }
  }
}
