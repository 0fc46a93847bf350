package io.sluice.version;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Effect;
import io.sluice.change.Op;
import io.sluice.config.TableSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Leaves out the delete markers that a row does not need. HBase keeps every marker and reads past
 * each on a Get, so a row that is written all day must not get one with each write.
 */
final class MarkerPolicy {
  /** Past this many null columns of a key, the others always get their markers. */
  private static final int MOST_REMOVED_COLUMNS = 1000;

  /** How far the time of a record may be ahead of the job's clock. */
  private static final long CLOCK_SKEW = Duration.ofMinutes(1).toMillis();

  private final JobAttempt attempt;
  private final boolean applies;

  /** Whether a newer write may rely on older cells, for a value that its change log left out. */
  private final boolean mayKeepCells;

  MarkerPolicy(TableSpec table, JobAttempt attempt) {
    this.attempt = attempt;
    this.mayKeepCells =
        table.inputs().stream()
            .anyMatch(input -> input.table() == null && input.source().mayBeChangeLog());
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
            known.removed(),
            known.names()));
  }

  /** Returns the verdict on a change, with only the markers that are needed. */
  Verdict apply(Change change, KeyVersions before, Verdict verdict) {
    KeyVersions state = verdict.state();
    boolean writes = verdict.kind() == Verdict.Kind.WRITE;
    if (!applies) {
      return verdict;
    }
    if (!mayOmit(state)) {
      return writes
          ? verdict.with(state.with(MarkerState.after(state.markers().writes() + 1)))
          : verdict;
    }
    boolean reordered = mayHaveComeInAnotherOrder(change, verdict);
    if (!writes && verdict.rewrites().isEmpty() && !(reordered && state.markers().omitted())) {
      return verdict;
    }
    Writes marked = new Writes(state, reordered);
    List<Change> all = reordered ? marked.omittedMarkers(change, before) : new ArrayList<>();
    verdict.rewrites().forEach(rewrite -> all.add(marked.add(rewrite)));
    if (writes) {
      all.add(marked.add(verdict.change()));
    }
    KeyVersions after = state.with(marked.markers());
    if (all.isEmpty()) {
      return verdict.with(after);
    }
    Change last = all.remove(all.size() - 1);
    return new Verdict(Verdict.Kind.WRITE, last, verdict.conflict(), after, all, verdict.letter());
  }

  /**
   * An earlier attempt may have read the key's logs in another order, and so left cells that this
   * one never writes. Once all that it read has been read again, one marker hides them all.
   */
  private boolean mayHaveComeInAnotherOrder(Change change, Verdict verdict) {
    if (!attempt.followsAnother()
        || verdict.state().logs().stream().allMatch(entry -> entry.log() == change.claim().log())) {
      return false;
    }
    if (change.time() <= attempt.startedAt() + CLOCK_SKEW) {
      return true;
    }
    // Its time may be wrong. If it loses now, it may have come first and left columns of its own.
    boolean loses =
        verdict.kind() == Verdict.Kind.STALE || verdict.change().effect() == Effect.CLEAR;
    return loses
        && !change.isDelete()
        && change.cells().namesDigest() != verdict.state().markers().columns();
  }

  /** The writes of one verdict, and what they tell of the row. */
  private final class Writes {
    private final MarkerState known;
    private final long period = attempt.period();
    private final long newestStamp;
    private final long floor;
    private final boolean reordered;
    private Map<String, Long> removed;
    private Map<String, Boolean> names;
    private long until;
    private long columns;
    private boolean omitted;

    Writes(KeyVersions state, boolean reordered) {
      this.reordered = reordered;
      LogEntry winner = state.winner();
      known = state.markers();
      newestStamp = winner == null ? 0 : winner.stamp();
      floor = state.floor();
      removed = known.removed();
      names = known.names();
      until = known.until();
      columns = known.columns();
      omitted = known.omitted();
    }

    MarkerState markers() {
      return new MarkerState(known.writes(), period, until, columns, omitted, removed, names);
    }

    /** Returns the markers that earlier writes went without, as writes of a change of the key. */
    List<Change> omittedMarkers(Change change, KeyVersions before) {
      List<Change> markers = new ArrayList<>();
      LogEntry row = before.highest(entry -> !entry.deleted());
      if (omitted && columns != 0 && row != null) {
        long written = Math.max(row.stamp(), until);
        markers.add(change.with(Effect.CLEAR, Cells.NONE, written).stamped(written));
      } else if (omitted) {
        Map<Long, List<String>> byStamp = new TreeMap<>();
        removed.forEach(
            (column, at) -> byStamp.computeIfAbsent(at, unused -> new ArrayList<>()).add(column));
        byStamp.forEach(
            (at, names) ->
                markers.add(
                    change
                        .with(Effect.CLEAR, InputEntry.removing(names, Cells.NONE), at)
                        .stamped(at)));
      }
      omitted = false;
      return markers;
    }

    Change add(Change change) {
      // An earlier attempt, a command or another writer may have left cells that state lacks. State
      // has no timestamp that was raised, so the marker of such a write could not be added later.
      boolean trusted =
          !reordered
              && known.period() == period
              && change.stamp() > known.until()
              && (change.stamp() <= newestStamp || change.stamp() == floor);
      if (change.effect() == Effect.REPLACE) {
        return replace(change, trusted);
      }
      if (change.effect() != Effect.CLEAR && columns != 0) {
        columns = 0;
        omitted = false;
      }
      return change.effect() == Effect.MERGE ? merge(change, trusted) : change;
    }

    /** An earlier reading of a snapshot's row may have had other columns, and no lower stamp. */
    private boolean mayBeReadAgain(Change change) {
      return attempt.followsAnother() && change.op() == Op.SNAPSHOT;
    }

    private Change replace(Change change, boolean trusted) {
      long digest = change.cells().namesDigest();
      boolean changed = digest != columns;
      List<String> gone = changed ? replaceNames(change.cells()) : List.of();
      omitted = trusted && gone != null;
      columns = change.stamp() > known.until() && !mayBeReadAgain(change) ? digest : 0;
      removed = Map.of();
      until = change.stamp() == floor ? Math.max(until, floor) : until;
      if (change.stamp() < known.until() && !mayKeepCells) {
        // The newer write that HBase already has may have gone without a marker.
        return change.with(Effect.REPLACE, change.cells(), known.until());
      }
      return trusted && gone != null
          ? change.with(
              Effect.OVERWRITE,
              gone.isEmpty() ? change.cells() : InputEntry.removing(gone, change.cells()),
              0)
          : change;
    }

    /**
     * Notes the row's new columns, and returns those that it loses; or null if they are not known.
     * A flush keeps every marker for a whole row, but drops a column's markers below its next
     * value.
     */
    private @Nullable List<String> replaceNames(Cells cells) {
      if ((names.isEmpty() && columns == 0) || names.size() > MOST_REMOVED_COLUMNS) {
        return null;
      }
      Set<String> present = cells.names();
      List<String> gone = new ArrayList<>();
      Map<String, Boolean> next = new HashMap<>();
      names.forEach(
          (name, had) -> {
            next.put(name, false);
            if (had && !present.contains(name)) {
              gone.add(name);
            }
          });
      present.forEach(name -> next.put(name, true));
      boolean knewColumns = !names.isEmpty() && columns != 0;
      names = next;
      return knewColumns ? gone : null;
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
                    omitted = true;
                    return;
                  }
                } else if (valueLength == Cells.REMOVED) {
                  // A late removal may lie below a value.
                  if (stamp >= Math.max(newestStamp, until)
                      && !mayBeReadAgain(change)
                      && next.size() < MOST_REMOVED_COLUMNS) {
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
      until = stamp > newestStamp ? Math.max(until, stamp) : until;
      return change.with(Effect.MERGE, cells.build(), change.content().clearedAt());
    }
  }
}
