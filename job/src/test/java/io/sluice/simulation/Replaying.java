package io.sluice.simulation;

import io.sluice.change.Change;
import io.sluice.letters.ReplayBridge;
import io.sluice.simulation.Trace.Event;
import java.util.List;
import java.util.stream.IntStream;

/** Plays {@code dead-letters replay}, once the cause of the dead letters is gone. */
final class Replaying implements Command {
  private final CommandContext context;
  private final List<Fact> letters;

  Replaying(CommandContext context) {
    this.context = context;
    letters =
        IntStream.range(0, context.story().keys)
            .mapToObj(context.oracle()::factsOf)
            .flatMap(List::stream)
            .filter(fact -> fact.letter && !context.oracle().hasRivals(fact.key))
            .toList();
  }

  @Override
  public void step() {
    if (!context.writer().write() && !letters.isEmpty()) {
      Fact letter = context.dice().oneOf(letters);
      if (letter.isBefore(context.progress().everRead) && !context.oracle().hasRivals(letter.key)) {
        race(letter);
      }
    }
  }

  /** In a shared row, a replay removes only the columns that it sees, and not those under way. */
  private void race(Fact letter) {
    if (!context.story().shape.shared()) {
      replay(letter);
    } else if (context.progress().isIdle() && !context.progress().hasCrashed()) {
      replay(letter);
      context.writer().drain();
    }
  }

  @Override
  public boolean hasEnded() {
    return context.story().shape.shared();
  }

  @Override
  public void finish() {
    context.writer().drain();
    for (Fact letter : letters) {
      ReplayBridge replay = replay(letter);
      context.writer().drain();
      // The snapshot stands for all that was committed before its pin.
      boolean beforePin = letter.sent.time() < context.story().logs.get(letter.log).pinTime;
      letter.settled = replay.isSettled() && !beforePin;
    }
  }

  private ReplayBridge replay(Fact letter) {
    Story story = context.story();
    Job job = context.job();
    List<Change> changes =
        job.changesOf(story, story.logs.get(letter.log), "" + letter.offset, letter.sent.mended());
    // Of a move, only the new row was the letter.
    Change change = changes.get(changes.size() - 1);
    ReplayBridge replay = new ReplayBridge(job.singleTable, job.mendRule, change, story.time(0));
    context.writer().start(Event.REPLAY, replay.write());
    // The search of the topics is not simulated. Where it could find a delete, the letter stays.
    boolean mayBeDeleted =
        replay.tiesWithDelete()
            || context.oracle().factsOf(letter.key).stream()
                .anyMatch(fact -> fact.erases && !letter.isNewerThan(fact));
    if (replay.isInDoubt() && !mayBeDeleted) {
      replay.clear();
      context.writer().start(Event.REPLAY, replay.write());
    }
    return replay;
  }
}
