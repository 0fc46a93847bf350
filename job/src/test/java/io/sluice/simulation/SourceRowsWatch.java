package io.sluice.simulation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Follows a key that several source rows hold, together or in turn. A delete of one lets another
 * return, so the facts have no single order. Instead, what a reader sees must be the right row for
 * a <i>cut</i>: a prefix of each log's facts. The cuts lie between the last checkpoint and what has
 * been read, and only grow. Sets of facts are bit masks.
 */
final class SourceRowsWatch implements Watch {
  private final List<Fact> facts;
  private final boolean replacesRows;
  private long due;
  private boolean atEnd;

  /** The smallest cuts that explain all that was seen so far. */
  private List<Long> reached = List.of(0L);

  SourceRowsWatch(Shape shape, List<Fact> facts) {
    this.facts = facts.stream().filter(fact -> fact.bit != 0).toList();
    this.replacesRows = shape.mode() == Shape.Mode.LATEST;
  }

  @Override
  public void checkpoint(int[] offsets, boolean atEnd) {
    due |= before(offsets);
    this.atEnd = atEnd;
  }

  private long before(int[] offsets) {
    long cut = 0;
    for (Fact fact : facts) {
      cut |= fact.isBefore(offsets) ? fact.bit : 0;
    }
    return cut;
  }

  @Override
  public void see(String[] row, int[] read, boolean mayMix) {
    long limit = before(read);
    List<Long> cuts = new ArrayList<>();
    for (long start : reached) {
      if (!cuts.contains(start | due)) {
        cuts.add(start | due);
      }
    }
    List<Long> explaining = new ArrayList<>();
    for (int i = 0; i < cuts.size(); i++) {
      long cut = cuts.get(i);
      if (explaining.stream().anyMatch(smaller -> (smaller & ~cut) == 0)) {
        continue;
      }
      if (explains(cut, row, mayMix)) {
        explaining.add(cut);
        continue;
      }
      int log = -1;
      for (Fact next : facts) {
        if (next.log != log && (next.bit & limit & ~cut) != 0) {
          log = next.log;
          if (!cuts.contains(cut | next.bit)) {
            cuts.add(cut | next.bit);
          }
        }
      }
    }
    if (explaining.isEmpty()) {
      throw violation(row);
    }
    reached = explaining;
  }

  private boolean explains(long cut, String[] row, boolean mayMix) {
    long whole = -1;
    long lastTouching = -1;
    long allowed = 0;
    for (int column = 0; column < Sent.WIDTH; column++) {
      long touching = 0;
      long matching = row[column] == null ? Order.NOTHING : 0;
      for (Fact fact : facts) {
        if ((fact.bit & cut) != 0 && (fact.touches >> column & 1) != 0) {
          touching |= fact.bit;
          matching |= Objects.equals(fact.cells[column], row[column]) ? fact.bit : 0;
        }
      }
      allowed = touching == lastTouching ? allowed : allowed(cut, touching);
      lastTouching = touching;
      if ((matching & allowed) == 0) {
        return false;
      }
      whole &= (matching & allowed) | (cut & ~touching);
    }
    return whole != 0 || !replacesRows || mayMix;
  }

  /** Returns which of the facts that touch a column may show in it. */
  private long allowed(long cut, long touching) {
    long allowed = touching | Order.NOTHING;
    for (Fact fact : facts) {
      if ((fact.bit & touching) == 0) {
        continue;
      }
      boolean binds = fact.force == Fact.Force.BINDING && (fact.atomic || atEnd);
      allowed &= binds ? ~Order.NOTHING : -1;
      for (Fact other : facts) {
        if ((other.bit & allowed) != 0 && binds && hides(fact, other, cut)) {
          allowed &= ~other.bit;
        }
      }
    }
    return allowed;
  }

  /** Returns whether a fact keeps another from showing. */
  private boolean hides(Fact fact, Fact other, long cut) {
    boolean newer = fact.isNewerThan(other);
    if (fact.isRivalOf(other)) {
      // A live row also outlasts the later delete of another.
      return !fact.delete
          && (fact.letter ? other.delete && replacesRows : newer || other.delete)
          && !mayBeDeleted(fact, cut);
    }
    if (!newer || fact.sourceRow == other.sourceRow) {
      return newer;
    }
    if (!other.delete && mayReturn(other, fact, cut)) {
      return false;
    }
    return replacesRows || !fact.delete || !mayLeaveARival(fact, cut);
  }

  private boolean mayBeDeleted(Fact put, long cut) {
    for (Fact fact : facts) {
      if ((fact.bit & cut) != 0
          && fact.delete
          && fact.sourceRow == put.sourceRow
          && !put.isNewerThan(fact)) {
        return true;
      }
    }
    return false;
  }

  /** In patch, a delete that leaves the key to another source row may keep other inputs' cells. */
  private boolean mayLeaveARival(Fact delete, long cut) {
    for (Fact rival : facts) {
      if ((rival.bit & cut) != 0
          && !rival.delete
          && rival.isRivalOf(delete)
          && (rival.races || !rival.isNewerThan(delete))
          && ((rival.log != delete.log && isTakenAgain(delete, cut))
              || facts.stream()
                  .noneMatch(end -> (end.bit & cut) != 0 && ends(end, rival, delete)))) {
        return true;
      }
    }
    return false;
  }

  /** The end of a rival in another log may be read only after the key has been taken again. */
  private boolean isTakenAgain(Fact delete, long cut) {
    return facts.stream()
        .anyMatch(
            put ->
                (put.bit & cut) != 0
                    && !put.delete
                    && put.group == delete.group
                    && !delete.isNewerThan(put));
  }

  private static boolean ends(Fact end, Fact put, Fact until) {
    return end.delete
        && end.force == Fact.Force.BINDING
        && end.sourceRow == put.sourceRow
        && end.isNewerThan(put)
        && until.isNewerThan(end);
  }

  /** The delete of one source row says anew, at its own time, that the others are there. */
  private boolean mayReturn(Fact put, Fact newer, long cut) {
    for (Fact fact : facts) {
      if ((fact.bit & cut) != 0 && fact.delete && fact.isRivalOf(put) && !newer.isNewerThan(fact)) {
        return true;
      }
    }
    return false;
  }

  private Violation violation(String[] row) {
    StringBuilder text =
        new StringBuilder("a reader sees " + Sent.text(row) + ". The key's changes:");
    long passed = due | reached.stream().reduce(-1L, (one, other) -> one & other);
    for (Fact fact : facts) {
      text.append("\n  ").append(fact).append((fact.bit & passed) != 0 ? ", passed" : "");
    }
    boolean known = facts.stream().anyMatch(fact -> Arrays.equals(fact.cells, row));
    Violation.Kind kind =
        Arrays.stream(row).allMatch(Objects::isNull)
            ? Violation.Kind.LOST
            : replacesRows && !known ? Violation.Kind.TORN : Violation.Kind.STALE;
    return new Violation(kind, text.toString());
  }
}
