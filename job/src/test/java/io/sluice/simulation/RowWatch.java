package io.sluice.simulation;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Follows a key whose facts have one order, so that a newer one hides an older for good. */
final class RowWatch implements Watch {
  private final List<Fact> facts;
  private final boolean replacesRows;

  /**
   * For each column, the facts that a reader has seen past, and those that a checkpoint is past.
   */
  private final long[] seenPast = new long[Sent.WIDTH];

  private final long[] duePast = new long[Sent.WIDTH];
  private final long[] explaining = new long[Sent.WIDTH];

  RowWatch(Shape shape, List<Fact> facts) {
    this.facts = facts;
    this.replacesRows = shape.mode() == Shape.Mode.LATEST;
  }

  @Override
  public void checkpoint(int[] offsets, boolean atEnd) {
    for (Fact fact : facts) {
      if (fact.isDue(offsets) && (fact.atomic || atEnd)) {
        pass(duePast, fact.touches, fact.older);
      }
    }
  }

  private static void pass(long[] past, int columns, long older) {
    for (int column = 0; column < Sent.WIDTH; column++) {
      past[column] |= (columns >> column & 1) == 0 ? 0 : older;
    }
  }

  @Override
  public void see(String[] row, int[] read, boolean mayMix) {
    long whole = -1;
    for (int column = 0; column < Sent.WIDTH; column++) {
      long matching = row[column] == null ? Order.NOTHING : 0;
      long silent = 0;
      for (Fact fact : facts) {
        if ((fact.touches >> column & 1) == 0) {
          silent |= fact.bit;
        } else if (fact.isBefore(read) && Objects.equals(fact.cells[column], row[column])) {
          matching |= fact.bit;
        }
      }
      explaining[column] = matching;
      whole &= matching | silent;
    }
    for (int column = 0; column < Sent.WIDTH; column++) {
      if ((explaining[column] & ~seenPast[column] & ~duePast[column]) == 0) {
        throw violation(kindOf(row, column, whole), row, column);
      }
    }
    if (replacesRows && whole == 0 && !mayMix) {
      throw violation(Violation.Kind.TORN, row, 0);
    }
    // A cell proves that its change has landed, and so must hold in that change's other columns.
    for (int column = 0; column < Sent.WIDTH; column++) {
      learnFrom(column);
    }
    for (int column = 0; column < Sent.WIDTH; column++) {
      if ((explaining[column] & ~seenPast[column] & ~duePast[column]) == 0) {
        throw violation(Violation.Kind.TORN, row, column);
      }
    }
  }

  private void learnFrom(int column) {
    long possible = explaining[column] & ~seenPast[column] & ~duePast[column];
    if (possible == 0 || (possible & Order.NOTHING) != 0) {
      return;
    }
    long older = -1;
    int reach = Fact.ALL_COLUMNS;
    for (Fact fact : facts) {
      if ((possible & fact.bit) != 0) {
        older &= fact.older;
        reach &= fact.atomic ? fact.touches : 1 << column;
      }
    }
    pass(seenPast, reach, older);
  }

  private Violation.Kind kindOf(String[] row, int column, long whole) {
    if (Arrays.stream(row).allMatch(Objects::isNull)) {
      return Violation.Kind.LOST;
    }
    if (explaining[column] == 0 || (replacesRows && whole == 0)) {
      return Violation.Kind.TORN;
    }
    long past = seenPast[column] | duePast[column];
    boolean onlyDeletesLeft =
        facts.stream()
            .filter(fact -> fact.bit != 0 && (fact.older & ~past) == 0 && (fact.bit & past) == 0)
            .allMatch(fact -> fact.delete);
    if (onlyDeletesLeft && row[column] != null) {
      return Violation.Kind.RESURRECTED;
    }
    return (explaining[column] & ~seenPast[column]) == 0
        ? Violation.Kind.WENT_BACK
        : Violation.Kind.STALE;
  }

  private Violation violation(Violation.Kind kind, String[] row, int column) {
    StringBuilder text =
        new StringBuilder(
            "a reader sees %s, and column %s cannot be so. The key's changes:"
                .formatted(Sent.text(row), Sent.COLUMNS.get(column)));
    for (Fact fact : facts) {
      boolean past = ((seenPast[column] | duePast[column]) & fact.bit) != 0;
      text.append("\n  ").append(fact).append(past ? ", overtaken" : "");
    }
    return new Violation(kind, text.toString());
  }
}
