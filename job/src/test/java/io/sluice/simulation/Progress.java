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

  /** How far the job or a reload has read. */
  final int[] visible;

  /** The keys that a job without state found rows for, which only a repair makes right. */
  final boolean[] needsRepair = new boolean[Story.KEYS];

  private final Story story;
  private final Oracle oracle;
  private final int[] readAtCrash;
  private final int[][] repairedAt = new int[Story.KEYS][];
  private final boolean[] forgotten = new boolean[Story.KEYS];
  private final boolean[] unjudged = new boolean[Story.KEYS];
  private boolean crashed;
  private boolean lostState;
  private boolean reloading;

  /** The keys that a command has written since the last checkpoint. */
  private final boolean[] unlearnt = new boolean[Story.KEYS];

  Progress(Story story, Oracle oracle) {
    this.story = story;
    this.oracle = oracle;
    start =
        story.logs.stream()
            .mapToInt(log -> log.feed == Shape.Feed.CAPTURED ? -DatabaseTable.ROWS : log.start)
            .toArray();
    read = start.clone();
    saved = start.clone();
    everRead = Arrays.stream(start).map(offset -> Math.max(0, offset)).toArray();
    visible = everRead.clone();
    readAtCrash = start.clone();
    for (int key = 0; key < story.keys; key++) {
      // The old writer's delete names no source row, and has no place in a topic.
      unjudged[key] =
          oracle.hasRivals(key)
              && story.shape.has(Shape.Feed.CAPTURED)
              && story.logs.stream().anyMatch(log -> log.feed.isChangeTopic())
              && oracle.factsOf(key).stream().anyMatch(fact -> fact.adopted && fact.delete);
      unjudged[key] |= hasResendFromBefore(key);
      needsRepair[key] =
          oracle.factsOf(key).stream()
              .anyMatch(fact -> !fact.adopted && fact.offset >= 0 && fact.isBefore(start));
    }
  }

  /** The job cannot know a resend of what it has not read with the present steps. */
  private boolean hasResendFromBefore(int key) {
    boolean corrected = story.outsider == Story.Outsider.RELOAD_CORRECTED;
    if (!corrected && !(story.outsider == Story.Outsider.RELOAD_ADDED && oracle.hasRivals(key))) {
      return false;
    }
    List<Fact> facts = oracle.factsOf(key);
    return facts.stream()
        .filter(fact -> fact.sent.resendEnd() > 0 && !fact.isBefore(start))
        .anyMatch(
            resend ->
                facts.stream()
                    .anyMatch(first -> first.isBefore(start) && first.time == resend.time));
  }

  /** Returns the log's next offset, and moves past it. */
  int next(int log) {
    everRead[log] = Math.max(everRead[log], read[log] + 1);
    visible[log] = Math.max(visible[log], everRead[log]);
    return read[log]++;
  }

  void checkpoint() {
    System.arraycopy(read, 0, saved, 0, read.length);
    Arrays.fill(unlearnt, false);
  }

  void restore() {
    crashed = true;
    if (story.outsider.name().startsWith("RELOAD")) {
      mayMistakeOwners();
    }
    System.arraycopy(everRead, 0, readAtCrash, 0, read.length);
    System.arraycopy(saved, 0, read, 0, read.length);
  }

  boolean hasLostState() {
    return lostState;
  }

  boolean hasCrashed() {
    return crashed;
  }

  void loseState() {
    lostState = true;
    mayMistakeOwners();
    System.arraycopy(start, 0, saved, 0, read.length);
  }

  /**
   * In a shared patch that state does not know, cells of one timestamp are taken for one input's.
   */
  private void mayMistakeOwners() {
    for (int key = 0;
        story.shape.shared() && story.shape.mode() == Shape.Mode.PATCH && key < story.keys;
        key++) {
      unjudged[key] |= oracle.hasUnorderedLogs(key);
    }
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
    return crashed || forgotten[key] || story.outsider != Story.Outsider.NONE;
  }

  /** Returns whether the manual pauses guarantees 2 to 4 for a key. */
  boolean isCatchingUp(int key) {
    if (unjudged[key]
        || unlearnt[key]
        || needsRepair[key]
        || (reloading
            && (story.shape.mode() == Shape.Mode.PATCH
                || story.shape.shared()
                || story.shape.order() == Shape.Version.INTEGER))
        || !isSaved(repairedAt[key])
        || isRacing(key)) {
      return true;
    }
    if (!crashed || isSaved(readAtCrash)) {
      return false;
    }
    // Until the replay is through, state lacks columns and source rows that HBase has seen.
    return ((story.shape.shared() || mayOmitMarkers(key)) && hasSeveralLogs(key))
        || (mayOmitMarkers(key) && oracle.factsOf(key).stream().anyMatch(Progress::isReplayed))
        || oracle.dependsOnOtherLogs(key)
        || (story.oldWriter != null && isBeforeCutOver(key))
        || story.outsider == Story.Outsider.REPAIR
        || ((lostState || story.outsider == Story.Outsider.RELOAD_ADDED) && oracle.hasRivals(key));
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

  private static boolean isReplayed(Fact fact) {
    return fact.letter && fact.force != Force.VOID;
  }

  private boolean isBeforeCutOver(int key) {
    // Where a cell or marker may be the old writer's, only state can say that it is the job's.
    List<Fact> facts = oracle.factsOf(key);
    return facts.stream().anyMatch(fact -> !fact.adopted && fact.time <= story.oldWriter.cutOver);
  }

  boolean hasSeveralLogs(int key) {
    List<Fact> facts = oracle.factsOf(key);
    return !facts.isEmpty() && facts.get(0).log != facts.get(facts.size() - 1).log;
  }

  /** Returns whether the job has checkpointed all that it has read, and has no write under way. */
  boolean isIdle() {
    return isQuiet() && Arrays.equals(read, saved);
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

  /** A command is about to write a key, and the job will learn of it a moment later. */
  void announce(int key) {
    unlearnt[key] =
        story.shape.shared() || story.shape.mode() == Shape.Mode.PATCH || mayOmitMarkers(key);
  }

  private boolean mayOmitMarkers(int key) {
    return story.markedWrites <= oracle.factsOf(key).size();
  }

  /** A reload has read the topics up to these offsets. It writes a patch's row in several parts. */
  void reloadReads(int[] ends, boolean races) {
    Arrays.setAll(visible, log -> Math.max(visible[log], ends[log]));
    reloading = true;
    for (int key = 0; key < story.keys; key++) {
      // Which of several source rows shows depends on how far each log has been read.
      repairedAt[key] = oracle.hasRivals(key) ? ends : null;
      // A snapshot's row that is read again may be raised above the row that a crash has left.
      unjudged[key] |= oracle.hasRivals(key) && races && story.shape.has(Shape.Feed.CAPTURED);
    }
  }

  /**
   * A dead letter says that a key's row is missing, as state lacks the cells of a database row.
   * That excuses the key only if the job has not read all its records with the present steps.
   */
  void reportSurvivor(int key) {
    unjudged[key] |=
        oracle.hasRivals(key)
            && oracle.factsOf(key).stream()
                .anyMatch(fact -> fact.offset >= 0 && !fact.adopted && fact.isBefore(start));
  }

  /**
   * A dead letter says that the job cannot tell whether a row that only a reload has read left its
   * key.
   */
  void reportUnidentified(int key) {
    unjudged[key] |= story.outsider.name().startsWith("RELOAD");
  }

  /** A reload has ended. It may have reported the key as one that it could not make right. */
  void reloaded(int key, int[] ends, boolean reported) {
    reloading = false;
    repairedAt[key] = ends;
    needsRepair[key] &= reported;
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
        || story.outsider != Story.Outsider.NONE
        || oracle.hasRivals(key)
        || !isQuiet()
        || isRacing(key)
        || (mayOmitMarkers(key) && isOvertaken(key))) {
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
