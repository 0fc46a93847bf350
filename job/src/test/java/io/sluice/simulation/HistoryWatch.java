package io.sluice.simulation;

import io.sluice.simulation.Fact.Force;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Follows one key of a history: a whole row for each change, once, the newest first. */
final class HistoryWatch {
  private final Story story;
  private final List<Fact> facts;
  private final Map<String, Entry> rows = new TreeMap<>();

  private record Entry(Sent.Kind kind, List<String> cells) {}

  HistoryWatch(Story story, List<Fact> facts) {
    this.story = story;
    this.facts = facts;
  }

  void see(String rowKey, String op, String[] cells) {
    Entry entry = new Entry(Sent.Kind.valueOf(op), Arrays.asList(cells));
    Entry earlier = rows.put(rowKey, entry);
    if (earlier != null
        && !earlier.equals(entry)
        && !(earlier.kind() == Sent.Kind.SNAPSHOT && entry.kind() == Sent.Kind.SNAPSHOT)) {
      throw violation(Violation.Kind.TORN, rowKey + " was " + earlier + " and is now " + entry);
    }
    if (facts.stream().noneMatch(fact -> is(fact, entry) || mayBeSnapshotOf(fact, entry))) {
      throw violation(Violation.Kind.TORN, rowKey + " is " + entry + ", which no change was");
    }
  }

  private static boolean is(Fact fact, Entry entry) {
    return fact.force != Force.VOID
        && entry.kind() == (fact.delete ? Sent.Kind.DELETE : fact.sent.kind())
        && entry.cells().equals(Arrays.asList(fact.cells));
  }

  private boolean mayBeSnapshotOf(Fact fact, Entry entry) {
    return entry.kind() == Sent.Kind.SNAPSHOT
        && !fact.delete
        && fact.offset < story.logs.get(fact.log).raceEnd()
        && entry.cells().equals(Arrays.asList(fact.cells));
  }

  /** Checks that each change before these offsets has its row, and none has more than it may. */
  void checkpoint(int[] offsets) {
    for (Fact fact : facts) {
      if (fact.isDue(offsets) && rows.values().stream().noneMatch(entry -> is(fact, entry))) {
        throw violation(Violation.Kind.LOST, "there is no row for " + fact);
      }
    }
  }

  void end() {
    List<Fact> newer = new ArrayList<>();
    for (Entry entry : rows.values()) {
      List<Fact> same = distinct(entry);
      long count = rows.values().stream().filter(entry::equals).count();
      long snapshots =
          facts.stream()
              .filter(fact -> mayBeSnapshotOf(fact, entry))
              .map(fact -> fact.log)
              .distinct()
              .count();
      if (count > Math.max(snapshots, same.size())) {
        throw violation(Violation.Kind.REPEATED, entry + " is there " + count + " times");
      }
      if (count < fewestRows(same)) {
        throw violation(Violation.Kind.LOST, entry + " is there only " + count + " times");
      }
      if (same.size() == 1 && snapshots <= 1) {
        Fact fact = same.get(0);
        if (newer.stream().anyMatch(other -> (fact.older & other.bit) != 0)) {
          throw violation(Violation.Kind.WENT_BACK, "a scan gives an older row before " + fact);
        }
        newer.add(fact);
      }
    }
  }

  /** Topics can repeat one another, so equal changes of different logs may share a row. */
  private long fewestRows(List<Fact> same) {
    long[] ofLog = new long[story.logs.size()];
    long captured = 0;
    for (Fact fact : same) {
      if (story.logs.get(fact.log).feed == Shape.Feed.CAPTURED) {
        captured++;
      } else if (fact.sent.resendEnd() == 0 && fact.force == Force.BINDING) {
        ofLog[fact.log]++;
      }
    }
    return captured + Arrays.stream(ofLog).max().orElse(0);
  }

  /** A message that is delivered again with its instant is one change. */
  private List<Fact> distinct(Entry entry) {
    List<Fact> same = new ArrayList<>();
    for (Fact fact : facts) {
      if (is(fact, entry)
          && (fact.followsLog || same.stream().noneMatch(other -> other.time == fact.time))) {
        same.add(fact);
      }
    }
    return same;
  }

  private Violation violation(Violation.Kind kind, String what) {
    StringBuilder text = new StringBuilder(what).append(". The key's changes:");
    facts.forEach(fact -> text.append("\n  ").append(fact));
    return new Violation(kind, text.toString());
  }
}
