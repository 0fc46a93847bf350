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
      if (fact.letter) {
        // A database's letter with an integer version goes just below a tie.
        fact.earliest -= story.shape.order() == Shape.Version.INTEGER ? 1 : 0;
        continue;
      }
      if (fact.followsLog) {
        fact.earliest =
            fact.sent.resendEnd() > 0 || fact.offset == Fact.AT_PIN
                ? fact.time
                : Math.max(fact.time, earliest);
        fact.latest = Math.max(fact.time, latest + 1);
      }
      fact.tiesOnly =
          fact.sent.kind() != Sent.Kind.TOMBSTONE
              && story.shape.order() != Shape.Version.NONE
              && (fact.latest == fact.time
                  || (top != null && top.tiesOnly && top.time <= fact.time));
      top = fact.latest > latest ? fact : top;
      earliest = fact.force == Force.BINDING ? Math.max(earliest, fact.earliest) : earliest;
      latest = Math.max(latest, fact.latest);
    }
    long slack = slack(story, facts);
    for (int i = 0; i < facts.size(); i++) {
      Fact fact = facts.get(i);
      fact.older = NOTHING;
      for (int j = 0; j < facts.size(); j++) {
        fact.older |= isOlder(facts.get(j), fact, j < i, slack) ? facts.get(j).bit : 0;
      }
    }
  }

  /**
   * Beside a database, messages that tie and source rows that return each take a millisecond, and
   * so move the other logs' changes by as much.
   */
  private static long slack(Story story, List<Fact> facts) {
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
    if (one.log != other.log || one.letter || other.letter) {
      return one.latest + slack < other.earliest || losesTie(one, other);
    }
    if (one.offset == Fact.AT_PIN && other.offset == Fact.AT_PIN) {
      return false;
    }
    return (comesFirst && other.followsLog) || one.latest < other.latest;
  }

  /** A backfill's row loses to any change of its version, and a message to a database's. */
  private static boolean losesTie(Fact one, Fact other) {
    if (one.isBackfilled() || other.isBackfilled()) {
      return one.isBackfilled() && one.time < other.earliest;
    }
    return isMessage(one)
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
