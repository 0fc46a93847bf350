package io.sluice.simulation;

import io.sluice.simulation.Fact.Force;
import java.util.List;

/** Which of a key's facts is older than which. Some pairs have no order. */
final class Order {
  /** The bit of the empty row that every key starts with. */
  static final long NOTHING = 1;

  private Order() {}

  /** Takes a key's facts, log after log. */
  static void settle(Story story, List<Fact> facts) {
    long bit = NOTHING;
    int log = -1;
    long earliest = 0;
    long latest = 0;
    Fact top = null;
    for (Fact fact : facts) {
      if (fact.log != log) {
        log = fact.log;
        earliest = 0;
        top = null;
        latest = highestSnapshotRow(story, facts, log);
      }
      fact.earliest = fact.time;
      fact.latest = fact.time;
      if (fact.force == Force.VOID) {
        continue;
      }
      bit = Math.multiplyExact(bit, 2);
      fact.bit = bit;
      if (fact.followsLog) {
        fact.earliest =
            fact.letter || fact.sent.resendEnd() > 0 || fact.offset == Fact.AT_PIN
                ? fact.time
                : Math.max(fact.time, earliest);
        fact.latest = Math.max(fact.time, latest + 1);
      }
      fact.tiesOnly =
          fact.sent.kind() != Sent.Kind.TOMBSTONE
              && story.shape.order() != Shape.Version.NONE
              && (fact.latest == fact.time
                  || (top != null && top.tiesOnly && !top.letter && top.time <= fact.time));
      top = fact.latest > latest ? fact : top;
      earliest = fact.force == Force.BINDING ? Math.max(earliest, fact.earliest) : earliest;
      latest = Math.max(latest, fact.latest);
    }
    long slack = slack(story, facts);
    for (int i = 0; i < facts.size(); i++) {
      Fact fact = facts.get(i);
      fact.older = NOTHING;
      for (int j = 0; j < facts.size(); j++) {
        Fact other = facts.get(j);
        boolean older = isOlder(other, fact, j < i, slack);
        if (fact.adopted && fact.delete) {
          older &=
              facts.stream()
                  .allMatch(
                      each ->
                          each == fact
                              || each.earliest > other.latest + facts.size()
                              || wasSentBefore(story, each, fact));
        } else if (other.adopted && other.delete) {
          older |= followsOldDelete(story, facts, fact, other);
        }
        if (story.shape.mode() == Shape.Mode.PATCH && fact.adopted != other.adopted) {
          older &= !isLateAtCutOver(story, facts, fact.adopted ? other : fact);
        }
        fact.older |= older ? other.bit : 0;
      }
    }
  }

  /** Once a newer patch has replaced the old row's version, its other cells have no known age. */
  private static boolean isLateAtCutOver(Story story, List<Fact> facts, Fact patch) {
    return patch.time <= story.oldWriter.cutOver
        && facts.stream()
            .anyMatch(
                each ->
                    !each.adopted
                        && each != patch
                        && (each.log != patch.log
                            || (each.offset <= patch.offset && each.latest >= patch.time)));
  }

  /** The old writer's delete has no version. It follows what that writer can have read. */
  private static boolean wasSentBefore(Story story, Fact fact, Fact oldDelete) {
    return fact.sent.time() <= oldDelete.time
        && !fact.isBackfilled()
        && story.logs.get(fact.log).feed != Shape.Feed.CAPTURED;
  }

  /** A later change brings the row back, unless one that the delete followed outranks it. */
  private static boolean followsOldDelete(Story story, List<Fact> facts, Fact fact, Fact delete) {
    return facts.stream()
        .noneMatch(
            each ->
                (each == fact || each != delete)
                    && each.latest + facts.size() >= fact.earliest
                    && wasSentBefore(story, each, delete));
  }

  /**
   * Beside a database, messages that tie and source rows that return each take a millisecond, and
   * so move the other logs' changes by as much.
   */
  private static long slack(Story story, List<Fact> facts) {
    if (facts.stream().anyMatch(fact -> fact.letter)) {
      return facts.size();
    }
    if (!story.shape.hasDatabase()) {
      return 0;
    }
    return Oracle.hasRivals(facts, false) || hasTiedMessages(facts) ? facts.size() : 0;
  }

  static boolean hasTiedMessages(List<Fact> facts) {
    return facts.stream().anyMatch(fact -> isMessage(fact) && fact.latest > fact.time);
  }

  private static boolean isMessage(Fact fact) {
    return fact.sourceRow == Fact.NO_SOURCE_ROW && !fact.isBackfilled();
  }

  private static boolean isOlder(Fact one, Fact other, boolean comesFirst, long slack) {
    if (one.log == other.log && (one.letter || other.letter)) {
      // A replay sees only the row, so a letter is sure of its place where time and log agree.
      return (comesFirst || !other.followsLog)
          && one.latest + slack < other.earliest
          && (comesFirst || !one.followsLog);
    }
    if (one.log != other.log) {
      return one.latest + slack < other.earliest || losesTie(one, other);
    }
    if (one.offset == Fact.AT_PIN && other.offset == Fact.AT_PIN) {
      return false;
    }
    return (comesFirst && other.followsLog) || one.latest < other.earliest;
  }

  /** A backfill's row loses to any change of its version, and a message to a database's. */
  private static boolean losesTie(Fact one, Fact other) {
    if (one.isBackfilled() || other.isBackfilled()) {
      return one.isBackfilled() && one.time < other.earliest;
    }
    return !other.letter
        && !((other.unsaved || (one.erases && other.group > 0)) && one.latest > one.time)
        && isMessage(one)
        && !isMessage(other)
        && one.tiesOnly
        && one.version <= other.version
        && one.time < other.earliest;
  }

  /** The stream follows whatever the snapshot read, and a chunk may be read more than once. */
  private static long highestSnapshotRow(Story story, List<Fact> facts, int log) {
    Journal journal = story.logs.get(log);
    long highest = 0;
    for (Fact fact : facts) {
      if (fact.log == log && fact.offset < journal.raceEnd() && !fact.delete) {
        boolean byPin =
            story.shape.order() == Shape.Version.NONE
                || (story.shape.order() == Shape.Version.TIME && fact.cells[Sent.V] == null);
        highest = Math.max(highest, Math.max(fact.time, byPin ? journal.pinTime : 0));
      }
    }
    return highest == 0 ? 0 : highest + (Run.MOST_CRASHES + 1) * DatabaseTable.ROWS;
  }
}
