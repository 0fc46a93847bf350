package io.sluice.simulation;

import io.sluice.mend.Errand;
import io.sluice.mend.Held;
import io.sluice.mend.Mend;
import io.sluice.mend.Wanted;
import io.sluice.simulation.Trace.Event;
import io.sluice.version.ExternalWrites;
import io.sluice.version.ReloadedKey;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Writes for the commands, by their real rule. It reads a row and announces the write at one step,
 * and writes at a later one if the row's origin is still the same.
 */
final class CommandWriter {
  private final Story story;
  private final Job job;
  private final Trace trace;
  private final HBaseModel hbase;
  private final Reader reader;
  private final Versions versions;
  private final Progress progress;
  private Runnable pending;

  CommandWriter(
      Story story,
      Job job,
      Trace trace,
      HBaseModel hbase,
      Reader reader,
      Versions versions,
      Progress progress) {
    this.progress = progress;
    this.story = story;
    this.job = job;
    this.trace = trace;
    this.hbase = hbase;
    this.reader = reader;
    this.versions = versions;
  }

  Held read(byte[] rowKey) {
    return Held.of(hbase.raw(Bytes.toString(rowKey)));
  }

  /** Starts a write that is planned again until no change gets in between. */
  void start(Event event, Errand errand) {
    Wanted wanted = errand.plan(read(errand.change().rowKey()));
    if (wanted != null) {
      start(
          event,
          wanted,
          outcome -> {
            if (outcome == Mend.Outcome.BUSY) {
              start(event, errand);
            } else {
              errand.done(outcome);
            }
          });
    }
  }

  void start(Event event, Wanted wanted, Consumer<Mend.Outcome> done) {
    byte[] rowKey = wanted.change().rowKey();
    Mend mend = job.mendRule.decide(wanted, read(rowKey));
    trace.note(
        () ->
            "%s wants %s: %s"
                .formatted(
                    event,
                    Trace.text(job.layout.put(rowKey, List.of(wanted.change()))),
                    mend.outcome()));
    if (mend.put() == null) {
      done.accept(mend.outcome());
      return;
    }
    versions.announced.add(new ExternalWrites(List.of(mend.write()), 0));
    progress.announce(Sent.key(rowKey));
    byte[] witness = witness(rowKey);
    pending =
        () -> {
          if (!Arrays.equals(witness, witness(rowKey))) {
            done.accept(Mend.Outcome.BUSY);
            return;
          }
          trace.add(event, () -> Trace.text(mend.put()));
          hbase.apply(mend.put());
          progress.announce(Sent.key(rowKey));
          reader.look(Bytes.toString(rowKey));
          done.accept(mend.outcome());
        };
  }

  /** Tells the job what a reload has read of a key, unless that is null. */
  void announce(ReloadedKey key) {
    if (key != null) {
      trace.note(() -> "the reload announces key " + Sent.key(key.rowKey()));
      versions.announced.add(new ExternalWrites(List.of(), 0, List.of(key)));
    }
  }

  /** Makes the write that was started, and returns whether there was one. */
  boolean write() {
    Runnable write = pending;
    pending = null;
    if (write != null) {
      write.run();
    }
    return write != null;
  }

  void drain() {
    while (pending != null) {
      write();
    }
  }

  /** Returns the cell on which the write is conditional. */
  private byte[] witness(byte[] rowKey) {
    byte[] qualifier = Bytes.toBytes(story.shape.packed() ? "row" : "origin");
    return hbase.get(Bytes.toString(rowKey)).stream()
        .filter(cell -> Arrays.equals(cell.qualifier(), qualifier))
        .map(HBaseModel.Shown::value)
        .findAny()
        .orElse(null);
  }
}
