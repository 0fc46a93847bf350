package io.sluice.simulation;

import io.sluice.simulation.Fact.Force;
import java.util.Arrays;
import java.util.List;

/**
 * How far the logs have been read and checkpointed, and from that the manual's limits: when a
 * guarantee pauses, and which faults a history must avoid. The offset of a captured table is
 * negative while it has rows of its snapshot to read.
 */
final class Progress {
  final int[] start;
  final int[] read;
  final int[] saved;
  final int[] everRead;

  /** The keys that a job without state found rows for, which only a repair makes right. */
  final boolean[] needsRepair = new boolean[Story.KEYS];

  private final Story story;
  private final Oracle oracle;
  private final int[] readAtCrash;
  private final int[][] repairedAt = new int[Story.KEYS][];
  private final boolean[] forgotten = new boolean[Story.KEYS];
  private boolean crashed;

  Progress(Story story, Oracle oracle) {
    this.story = story;
    this.oracle = oracle;
    start =
        story.logs.stream()
            .mapToInt(log -> log.feed == Shape.Feed.CAPTURED ? -DatabaseTable.ROWS : 0)
            .toArray();
    read = start.clone();
    saved = start.clone();
    everRead = Arrays.stream(start).map(offset -> 0).toArray();
    readAtCrash = start.clone();
  }

  /** Returns the log's next offset, and moves past it. */
  int next(int log) {
    everRead[log] = Math.max(everRead[log], read[log] + 1);
    return read[log]++;
  }

  void checkpoint() {
    System.arraycopy(read, 0, saved, 0, read.length);
  }

  void restore() {
    crashed = true;
    System.arraycopy(everRead, 0, readAtCrash, 0, read.length);
    System.arraycopy(saved, 0, read, 0, read.length);
  }

  void loseState() {
    System.arraycopy(start, 0, saved, 0, read.length);
  }

  private boolean isSaved(int[] offsets) {
    for (int log = 0; offsets != null && log < saved.length; log++) {
      if (saved[log] < offsets[log]) {
        return false;
      }
    }
    return true;
  }

  /** Guarantee 3's limit: changes without an order may mix if state lacks one of them. */
  boolean mayMix(int key) {
    return crashed || forgotten[key] || story.outsider == Story.Outsider.REPLAY;
  }

  /** Returns whether the manual pauses guarantees 2 to 4 for a key. */
  boolean isCatchingUp(int key) {
    if (needsRepair[key] || !isSaved(repairedAt[key]) || isRacing(key)) {
      return true;
    }
    if (!crashed || isSaved(readAtCrash)) {
      return false;
    }
    // Until the replay is through, state lacks columns and source rows that HBase has seen.
    return ((story.shape.shared() || story.markedWrites <= oracle.factsOf(key).size())
            && hasSeveralLogs(key))
        || oracle.dependsOnOtherLogs(key);
  }

  /** Returns whether the stream has yet to repeat a change that the snapshot may have seen. */
  boolean isRacing(int key) {
    for (int log = 0; log < saved.length; log++) {
      int until = story.logs.get(log).racesUntil(key);
      if (until > 0 && saved[log] < until) {
        return true;
      }
    }
    return false;
  }

  boolean hasSeveralLogs(int key) {
    List<Fact> facts = oracle.factsOf(key);
    return !facts.isEmpty() && facts.get(0).log != facts.get(facts.size() - 1).log;
  }

  /** Returns whether all that was ever read is checkpointed. */
  boolean isQuiet() {
    return isSaved(everRead);
  }

  /**
   * A repair has read the database as it was at this offset, which the job may not have reached.
   */
  void repair(int key, int log, int offset) {
    repairedAt[key] = start.clone();
    repairedAt[key][log] = offset;
  }

  /** Returns whether a change that is still to come is older than one that was read. */
  private boolean isOvertaken(int key) {
    List<Fact> facts = oracle.factsOf(key);
    for (Fact coming : facts) {
      for (Fact other : facts) {
        if (!coming.isBefore(saved)
            && other.isBefore(saved)
            && coming.time <= other.latest + facts.size()) {
          return true;
        }
      }
    }
    return false;
  }

  /** At a checkpoint, forgets a key unless a change is to come that only state can put in order. */
  boolean forget(int key) {
    if (!story.shape.mayForget()
        || story.tick == 1
        || oracle.hasRivals(key)
        || !isQuiet()
        || isRacing(key)
        || (story.markedWrites <= oracle.factsOf(key).size() && isOvertaken(key))) {
      return false;
    }
    List<Fact> facts = oracle.factsOf(key);
    for (Fact coming : facts) {
      for (Fact known : facts) {
        if (!coming.isBefore(saved)
            && !coming.letter
            && (known.isBefore(saved) || known.offset == Fact.AT_PIN)
            && needsState(coming, known)) {
          return false;
        }
      }
    }
    forgotten[key] = true;
    return true;
  }

  private boolean needsState(Fact coming, Fact known) {
    int slack = oracle.factsOf(coming.key).size();
    if (known.log != coming.log) {
      return Math.abs(coming.time - known.latest) <= slack;
    }
    boolean lateMessage =
        story.logs.get(coming.log).feed == Shape.Feed.MESSAGES
            && (coming.force == Force.VOID || !coming.followsLog);
    if (lateMessage) {
      // A tombstone holds back only the versions that its partition is known to have sent.
      return coming.force == Force.VOID
          && oracle.factsOf(coming.key).stream()
              .anyMatch(
                  fact ->
                      fact.log == coming.log
                          && fact.sent.kind() == Sent.Kind.TOMBSTONE
                          && !fact.isBefore(saved));
    }
    return coming.time <= known.latest + slack || coming.force == Force.VOID;
  }
}
