package io.sluice.benchmarks.chaos;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A running job under load, and where to say what happens.
 *
 * @param checker null during the snapshot, when no reader runs
 */
record Scene<D extends Deployment>(
    Rig rig,
    D job,
    Ledgers ledgers,
    Topics topics,
    Findings findings,
    @Nullable Checker checker,
    List<Loop> loops,
    Consumer<String> progress) {
  /** Waits until the job and the reader have come through all that happened so far. */
  void awaitRecovery() throws IOException, InterruptedException {
    for (Loop loop : loops) {
      loop.requireNoFailure();
    }
    if (checker == null) {
      job.awaitCheckpoint();
      return;
    }
    long reads = checker.reads();
    job.awaitCheckpoint();
    Wait.until("the reader to see rows", () -> checker.reads() > reads);
  }

  /** Returns anywhere between two checkpoints, at a moment when a write is in flight. */
  void awaitMoment(Random random) throws IOException, InterruptedException {
    Thread.sleep(random.nextInt(2000));
    if (!rig.toHBase.awaitWriteInFlight(Wait.PATIENCE)) {
      throw new IOException("The job has stopped writing, so a fault would show nothing.");
    }
  }

  /** Says what has happened, and how far the load and the job are. */
  void say(String what) throws IOException, InterruptedException {
    progress.accept(
        String.format(
            Locale.ROOT,
            "%s; %,d changes, %,d messages behind",
            what,
            ledgers.changes(),
            topics.backlog()));
  }
}
