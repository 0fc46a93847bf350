package io.sluice.simulation;

import io.sluice.change.Change;
import io.sluice.mend.Errand;
import io.sluice.reload.ReloadBridge;
import io.sluice.simulation.Trace.Event;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Plays {@code reload} of the topics and the backfill. It scans the table, then reads each log from
 * its first record to where the job is or further, and then writes.
 */
final class Reloading implements Command {
  private final CommandContext context;
  private final Story story;
  private final Progress progress;
  private List<ReloadBridge> rows;
  private Deque<Errand> writes;
  private final Map<Long, Long> committed = new HashMap<>();
  private int[] ends;
  private boolean done;

  /** Whether the job goes on meanwhile. Else it has just checkpointed all that it has read. */
  private final boolean races;

  Reloading(CommandContext context) {
    this.context = context;
    this.story = context.story();
    this.progress = context.progress();
    // In an added table, the job and the reload count the changes that tie differently.
    races = story.outsider != Story.Outsider.RELOAD_ADDED && context.dice().percent(60);
  }

  @Override
  public void step() {
    if (races) {
      advance();
    } else if (progress.isIdle()) {
      finish();
    }
  }

  private void advance() {
    if (rows == null) {
      for (int log = 0; log < story.logs.size(); log++) {
        Journal journal = story.logs.get(log);
        if (journal.feed != Shape.Feed.CAPTURED && journal.feed != Shape.Feed.BACKFILL) {
          committed.put(context.job().logOf(journal).id(), (long) progress.saved[log]);
        }
      }
      rows = IntStream.range(0, story.keys).mapToObj(this::scan).toList();
    } else if (writes == null) {
      read();
    } else if (!context.writer().write() && !done) {
      next();
    }
  }

  @Override
  public void finish() {
    while (!done) {
      advance();
    }
  }

  @Override
  public boolean hasEnded() {
    return done;
  }

  private ReloadBridge scan(int key) {
    byte[] rowKey = Bytes.toBytes(Integer.toString(key));
    return new ReloadBridge(context.job().singleTable, rowKey, context.writer().read(rowKey));
  }

  private void read() {
    ends = progress.start.clone();
    List<Change> changes = new ArrayList<>();
    for (int log = 0; log < ends.length; log++) {
      Journal journal = story.logs.get(log);
      if (journal.feed == Shape.Feed.CAPTURED) {
        continue;
      }
      int ahead =
          journal.feed == Shape.Feed.BACKFILL
              ? DatabaseTable.ROWS
              : races ? context.dice().oneOf(0, 2) : 0;
      ends[log] = Math.min(journal.records.size(), progress.everRead[log] + ahead);
      for (int offset = 0; offset < ends[log]; offset++) {
        changes.addAll(
            context.job().changesOf(story, journal, "" + offset, journal.records.get(offset)));
      }
    }
    writes = new ArrayDeque<>();
    boolean hidesColumns = context.dice().percent(50);
    for (int key = 0; key < story.keys; key++) {
      int own = key;
      List<Change> ofKey =
          changes.stream().filter(change -> Sent.key(change.rowKey()) == own).toList();
      writes.addAll(rows.get(key).writes(ofKey, committed, false, hidesColumns));
      context.writer().announce(rows.get(key).forJob());
    }
    progress.reloadReads(ends, races);
  }

  private void next() {
    if (!writes.isEmpty()) {
      context.writer().start(Event.RELOAD, writes.remove());
      return;
    }
    done = true;
    for (int key = 0; key < story.keys; key++) {
      progress.reloaded(key, ends, rows.get(key).reportsRow());
    }
  }
}
