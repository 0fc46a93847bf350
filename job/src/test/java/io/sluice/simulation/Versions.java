package io.sluice.simulation;

import io.sluice.change.Change;
import io.sluice.change.Item;
import io.sluice.flink.SavedState;
import io.sluice.mend.ExistingRows;
import io.sluice.version.ExistingRow;
import io.sluice.version.ExistingRowRule;
import io.sluice.version.ExternalWrite;
import io.sluice.version.ExternalWriteRule;
import io.sluice.version.ExternalWrites;
import io.sluice.version.JobAttempt;
import io.sluice.version.KeyVersions;
import io.sluice.version.LogEntry;
import io.sluice.version.PriorRows;
import io.sluice.version.Referee;
import io.sluice.version.ReloadedKey;
import io.sluice.version.RowEntry;
import io.sluice.version.SavedChange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.hbase.util.Bytes;

/** Plays the keyed operator around the real version rules: its state, and what that learns. */
final class Versions {
  /** What commands have announced, in order. */
  final List<ExternalWrites> announced = new ArrayList<>();

  private final Story story;
  private final Job job;
  private final HBaseModel hbase;
  private final Mutant mutant;
  private final KeyVersions[] state = new KeyVersions[Story.KEYS];
  private KeyVersions[] saved;
  private int learnt;
  private int savedLearnt;
  private long unknownUpTo;
  private int attempts;
  private Referee referee;
  private ExistingRowRule rows;
  private ExternalWriteRule writes;

  Versions(Story story, Job job, HBaseModel hbase, Mutant mutant) {
    this.story = story;
    this.job = job;
    this.hbase = hbase;
    this.mutant = mutant;
    Arrays.fill(state, KeyVersions.NONE);
    checkpoint();
  }

  /** Starts a task from the last checkpoint. */
  void start(long now) {
    long startedAt = now + attempts;
    boolean followsAnother = attempts++ > 0 || unknownUpTo > 0;
    JobAttempt attempt =
        new JobAttempt(startedAt, followsAnother, () -> startedAt, story.markedWrites);
    PriorRows prior =
        new PriorRows(story.oldWriter == null ? 0 : story.oldWriter.cutOver, unknownUpTo);
    referee = new Referee(job.table, name -> job.tally, attempt);
    rows = new ExistingRowRule(job.table, name -> job.tally, attempt, prior);
    writes = new ExternalWriteRule(0, job.table, name -> job.tally, attempt);
    Arrays.setAll(
        state,
        key -> saved[key] == KeyVersions.NONE ? saved[key] : SavedState.restored(saved[key]));
    learnt = savedLearnt;
  }

  /** Returns what is to be written for a change. */
  List<Item> judge(Change change) {
    int key = Sent.key(change.rowKey());
    List<Item> out = new ArrayList<>(1);
    ExistingRow row =
        rows.needsRow(change, state[key])
            ? ExistingRows.of(job.table, hbase.raw(Bytes.toString(change.rowKey())))
            : null;
    state[key] = rows.judge(change, state[key], row, referee::judge, out::add);
    if (mutant == Mutant.NO_DELETE_IN_STATE && change.isDelete()) {
      forget(key);
    }
    return out;
  }

  /** Learns of the announced writes, and returns what is to be written for them. */
  List<Item> learn() {
    List<Item> out = new ArrayList<>();
    for (; learnt < announced.size(); learnt++) {
      for (ReloadedKey read : announced.get(learnt).keys()) {
        int key = Sent.key(read.rowKey());
        state[key] = writes.learn(read, state[key]);
      }
      for (ExternalWrite write : announced.get(learnt).writes()) {
        int key = Sent.key(write.rowKey());
        state[key] = writes.learn(write, state[key], out::add);
      }
    }
    return out;
  }

  /** State has a hash of the steps with each saved change, and never writes those of others. */
  void changeSteps() {
    Arrays.setAll(
        state,
        key -> {
          KeyVersions old = state[key];
          List<LogEntry> logs = old.logs().stream().map(Versions::ofOtherSteps).toList();
          return logs.isEmpty()
              ? old
              : new KeyVersions(
                  logs, old.inputs(), old.floor(), old.markers(), old.saved(), old.reloaded());
        });
  }

  private static LogEntry ofOtherSteps(LogEntry entry) {
    RowEntry row = entry.row();
    SavedChange saved = entry.saved();
    if (saved == null) {
      return entry;
    }
    SavedChange other =
        new SavedChange(~saved.input(), saved.op(), saved.content(), saved.time(), saved.origin());
    return new LogEntry(
        entry.log(),
        entry.stamp(),
        entry.deleted(),
        entry.version(),
        entry.digest(),
        entry.owner(),
        entry.commit(),
        new RowEntry(row.table(), row.key(), row.changes(), row.deleteBase(), row.since(), other),
        entry.ties());
  }

  boolean knows(int key) {
    return state[key] != KeyVersions.NONE;
  }

  void forget(int key) {
    state[key] = KeyVersions.NONE;
  }

  void checkpoint() {
    saved = state.clone();
    savedLearnt = learnt;
  }

  /** The next start is one without state, on a table that was written until now. */
  void loseState(long now) {
    Arrays.fill(saved, KeyVersions.NONE);
    savedLearnt = announced.size();
    unknownUpTo = now;
  }
}
