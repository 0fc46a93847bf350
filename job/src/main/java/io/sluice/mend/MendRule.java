package io.sluice.mend;

import io.sluice.change.Change;
import io.sluice.change.DeclaredColumn;
import io.sluice.config.Input;
import io.sluice.config.StepsSpec;
import io.sluice.config.TableSpec;
import io.sluice.hbase.Layout;
import io.sluice.version.AdoptionRule;
import io.sluice.version.ExistingRow;
import io.sluice.version.KeyVersions;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.client.Put;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether and how a change is written from outside the job. Such a write goes no higher
 * than the row's own stamp or the change's, so whatever the job writes next is above it. An
 * instance serves one thread, and does no I/O.
 */
public final class MendRule {
  private final TableSpec table;
  private final Layout layout;
  private final Clock clock;
  private final AdoptionRule adoption;
  private final Map<String, List<DeclaredColumn>> declared;

  /**
   * A rule for one table.
   *
   * @param declared the columns of the feeds that declare them. In {@code patch}, a feed that is
   *     not here may have written any column that its {@code include} allows
   * @param clock says what {@code ttl} has expired
   */
  public MendRule(TableSpec table, Map<String, List<DeclaredColumn>> declared, Clock clock) {
    this(table, declared, clock, 0);
  }

  /** The same for a table that was adopted at a given time, in epoch milliseconds. */
  public MendRule(
      TableSpec table, Map<String, List<DeclaredColumn>> declared, Clock clock, long cutOver) {
    this.adoption = new AdoptionRule(table, cutOver);
    this.table = table;
    this.layout = new Layout(table);
    this.declared = declared;
    this.clock = clock;
  }

  /** Returns the key of the row to read for a change. */
  byte[] rowKey(Change change) {
    return layout.rowKey(change);
  }

  /** Judges a change against what its row holds. */
  public Mend decide(Wanted wanted, Held held) {
    Change change = wanted.change();
    Mend overOldWriter =
        wanted.basis() == Wanted.Basis.CURRENT ? null : overOldWriter(wanted, held);
    if (overOldWriter != null) {
      return overOldWriter;
    }
    Put asTheJobWould = layout.put(rowKey(change), List.of(change));
    return new Judgement(table, wanted, asTheJobWould, held, this::isContested).mend(clock);
  }

  /** Decides as the job does if an adopted table's old cells are in the way, or returns null. */
  private @Nullable Mend overOldWriter(Wanted wanted, Held held) {
    Change change = wanted.change();
    if (change.effect().appends() || !adoption.mayCover(change.stamp())) {
      return null;
    }
    ExistingRow row = ExistingRows.of(table, held);
    Trace trace = Trace.of(table, held);
    long own = Math.max(row.stamp(), row.erasedAt());
    List<ExistingRow.Version> inTheWay =
        adoption.inTheWay(change, row, KeyVersions.NONE).stream()
            .filter(version -> version.cell().timestamp() > own)
            .toList();
    // Without metadata, cells at the change's own stamp are the job's.
    boolean isJobs =
        !table.layout().hasOrigin()
            && (trace.stamp() == change.stamp() || !adoption.mayCover(trace.stamp()));
    if (inTheWay.isEmpty() || own > change.stamp() || isJobs) {
      return null;
    }
    return switch (adoption.order(change, row, inTheWay)) {
      case OLDER -> Mend.none(Mend.Outcome.NEWER, List.of());
      case UNKNOWN -> Mend.none(Mend.Outcome.OTHERS, List.of());
      case NEWER -> {
        Change placed = AdoptionRule.over(change, row, inTheWay, 0);
        Put put = layout.put(rowKey(placed), List.of(placed));
        boolean lifted = placed.stamp() > change.stamp();
        yield new Mend(
            Mend.Outcome.WRITE,
            List.of(),
            put,
            false,
            0,
            Judgement.describe(table, placed, wanted.basis(), put, lifted));
      }
    };
  }

  /** Returns whether an input other than this one may write a column. */
  private boolean isContested(Input input, String column) {
    return table.inputs().stream()
        .anyMatch(other -> !other.equals(input) && mayWrite(other, column));
  }

  private boolean mayWrite(Input input, String column) {
    StepsSpec steps = input.steps();
    if (names(steps.exclude(), column)
        || !(steps.include().isEmpty() || names(steps.include(), column))) {
      return false;
    }
    List<DeclaredColumn> columns = input.table() == null ? null : declared.get(input.feed());
    return columns == null
        || !table.lookups(input).isEmpty()
        || Stream.of(columns.stream().map(DeclaredColumn::name), steps.made(), table.steps().made())
            .flatMap(Function.identity())
            .anyMatch(column::equalsIgnoreCase);
  }

  private static boolean names(List<StepsSpec.Entry> entries, String column) {
    return entries.stream().anyMatch(entry -> entry.column().equalsIgnoreCase(column));
  }
}
