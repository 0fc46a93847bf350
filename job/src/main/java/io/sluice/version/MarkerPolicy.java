package io.sluice.version;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Effect;
import io.sluice.config.TableSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Leaves out the delete markers that a row does not need. HBase keeps every marker and reads past
 * each on a Get, so a row that is written all day must not get one with each write.
 */
final class MarkerPolicy {
  /** Past this many null columns of a key, the others always get their markers. */
  private static final int MOST_REMOVED_COLUMNS = 1000;

  private final JobAttempt attempt;
  private final boolean applies;

  MarkerPolicy(TableSpec table, JobAttempt attempt) {
    this.attempt = attempt;
    boolean hasMarkers =
        table.mode() != TableSpec.Mode.HISTORY
            && !(table.layout().packed() && !table.layout().adopt());
    this.applies = hasMarkers && attempt.markedWrites() != JobAttempt.COMMAND.markedWrites();
  }

  /** Returns whether a key has had all the writes that carry their markers in any case. */
  boolean mayOmit(KeyVersions state) {
    return applies && state.markers().writes() >= attempt.markedWrites();
  }

  /** Returns whether the key's markers have been looked at in this attempt and on this day. */
  boolean isCurrent(KeyVersions state) {
    return state.markers().period() == attempt.period();
  }

  /** Returns a key's state, with markers on every write up to a timestamp and on the next. */
  KeyVersions markingUntil(KeyVersions state, long timestamp) {
    MarkerState known = state.markers();
    return state.with(
        new MarkerState(
            known.writes(),
            attempt.period(),
            Math.max(known.until(), timestamp),
            0,
            known.omitted(),
            known.removed()));
  }

  /** Returns a verdict with only the markers that are needed. */
  Verdict apply(Verdict verdict) {
    KeyVersions state = verdict.state();
    if (!applies) {
      return verdict;
    }
    if (verdict.kind() != Verdict.Kind.WRITE) {
      return verdict.kind() == Verdict.Kind.STALE ? hideLoser(verdict) : verdict;
    }
    if (!mayOmit(state)) {
      return verdict.with(state.with(MarkerState.after(state.markers().writes() + 1)));
    }
    Writes writes = new Writes(state);
    List<Change> rewrites = new ArrayList<>();
    verdict.rewrites().forEach(rewrite -> rewrites.add(writes.add(rewrite)));
    Change change = writes.add(verdict.change());
    return new Verdict(
        verdict.kind(),
        change,
        verdict.conflict(),
        state.with(writes.markers()),
        rewrites,
        verdict.letter());
  }

  /** Before a crash a change that loses may have come first, and left columns of its own. */
  private Verdict hideLoser(Verdict verdict) {
    MarkerState known = verdict.state().markers();
    Change loser = verdict.change();
    LogEntry winner = verdict.state().winner();
    if (!attempt.followsAnother()
        || !known.omitted()
        || winner == null
        || loser.isDelete()
        || loser.cells().namesDigest() == known.columns()) {
      return verdict;
    }
    MarkerState marked =
        new MarkerState(
            known.writes(), known.period(), known.until(), known.columns(), false, known.removed());
    Change clear = loser.with(Effect.CLEAR, Cells.NONE, winner.stamp());
    return new Verdict(Verdict.Kind.WRITE, clear, verdict.conflict(), verdict.state().with(marked));
  }

  /** The writes of one verdict, and what they tell of the row. */
  private final class Writes {
    private final MarkerState known;
    private final long period = attempt.period();
    private final long newestStamp;
    private Map<String, Long> removed;
    private long columns;
    private boolean omitted;

    Writes(KeyVersions state) {
      LogEntry winner = state.winner();
      known = state.markers();
      newestStamp = winner == null ? 0 : winner.stamp();
      removed = known.removed();
      columns = known.columns();
      omitted = known.omitted();
    }

    MarkerState markers() {
      return new MarkerState(known.writes(), period, known.until(), columns, omitted, removed);
    }

    Change add(Change change) {
      // An earlier attempt, a command or another writer may have left cells that state lacks.
      boolean trusted = known.period() == period && change.stamp() > known.until();
      if (change.effect() == Effect.REPLACE) {
        return replace(change, trusted);
      }
      if (change.effect() != Effect.CLEAR) {
        columns = 0;
        omitted = false;
      }
      return change.effect() == Effect.MERGE ? merge(change, trusted) : change;
    }

    private Change replace(Change change, boolean trusted) {
      long names = change.cells().namesDigest();
      omitted = trusted && names == columns;
      columns = change.stamp() > known.until() ? names : 0;
      removed = Map.of();
      if (change.stamp() < known.until()) {
        // The newer write that HBase already has may have gone without a marker.
        return change.with(Effect.REPLACE, change.cells(), known.until());
      }
      return omitted ? change.with(Effect.OVERWRITE, change.cells(), 0) : change;
    }

    private Change merge(Change change, boolean trusted) {
      long stamp = change.stamp();
      boolean omits = trusted && change.content().clearedAt() == 0;
      Map<String, Long> next = new HashMap<>(removed);
      Cells.Builder cells = new Cells.Builder();
      change
          .cells()
          .forEach(
              (bytes, name, nameLength, value, valueLength) -> {
                boolean matters = valueLength == Cells.REMOVED || !removed.isEmpty();
                String column = matters ? new String(bytes, name, nameLength, UTF_8) : "";
                Long removedAt = removed.get(column);
                int length = valueLength;
                if (valueLength == Cells.REMOVED && removedAt != null) {
                  next.put(column, Math.max(removedAt, stamp));
                  if (omits) {
                    return;
                  }
                } else if (valueLength == Cells.REMOVED) {
                  // A late removal may lie below a value.
                  if (stamp >= newestStamp && next.size() < MOST_REMOVED_COLUMNS) {
                    next.put(column, stamp);
                  }
                } else if (valueLength >= 0 && removedAt != null && stamp <= removedAt) {
                  length = Cells.REMOVED_AT_STAMP;
                } else if (valueLength >= 0) {
                  next.remove(column);
                }
                cells.copy(bytes, name, nameLength, value, length);
              });
      removed = next;
      return change.with(Effect.MERGE, cells.build(), change.content().clearedAt());
    }
  }
}
