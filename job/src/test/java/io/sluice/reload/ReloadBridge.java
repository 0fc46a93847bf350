package io.sluice.reload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.change.Change;
import io.sluice.change.Effect;
import io.sluice.change.SourceRow;
import io.sluice.mend.Errand;
import io.sluice.mend.Held;
import io.sluice.mend.SingleTable;
import io.sluice.version.ReloadedKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The real reload of one key, for the simulation, which is in another package. */
public final class ReloadBridge {
  private final SingleTable table;
  private final Found row;
  private boolean left;
  private ReloadedKey forJob;

  /** Scans the row. */
  public ReloadBridge(SingleTable table, byte[] rowKey, Held held) {
    this.table = table;
    this.row = Found.of(table.spec(), rowKey, held);
  }

  /** Returns the writes for the key's changes in all that the topics hold. */
  public List<Errand> writes(
      List<Change> changes,
      Map<Long, Long> committed,
      boolean assumeNoDeletes,
      boolean hidesColumns) {
    Fold fold = Fold.of(table, new Reach(0, false, committed)).get();
    boolean reread =
        row.topicInput(table.spec()) >= 0
            && changes.stream()
                .anyMatch(change -> new String(change.origin(), UTF_8).equals(row.origin()));
    fold.found(reread ? row.asReread() : row);
    changes.forEach(change -> fold.add(hidesColumns ? withHiddenPrimaryKey(change) : change));
    forJob = fold.forJob(false, hidesColumns);
    List<Errand> writes = new ArrayList<>();
    List<Change> outcome = new ArrayList<>();
    fold.end(outcome::add, this::count);
    Set<String> known = Again.knownOrigins(row.origin(), outcome);
    outcome.forEach(
        change -> writes.add(new Again(table, assumeNoDeletes, change, known, this::count)));
    // A seed must decide its history, and the fold leaves the order of equal stamps to chance.
    writes.sort(
        Comparator.comparing((Errand write) -> write.change().effect() != Effect.ERASE)
            .thenComparing(write -> -write.change().stamp())
            .thenComparing(write -> new String(write.change().origin(), UTF_8)));
    return writes;
  }

  private static Change withHiddenPrimaryKey(Change change) {
    SourceRow sent = change.claim().source();
    if (sent == null) {
      return change;
    }
    SourceRow hidden =
        new SourceRow(
            sent.table(),
            sent.key(),
            sent.formerKey(),
            sent.mayShareKey(),
            sent.hadKey(),
            SourceRow.KeyVisibility.HIDDEN,
            sent.letter(),
            sent.parents());
    return new Change(
        change.table(),
        change.input(),
        change.rowKey(),
        change.op(),
        change.content(),
        change.claim().of(hidden),
        change.time(),
        change.origin(),
        change.ifUnordered());
  }

  /** Returns what the job is to learn of the key, as it would read that; or null. */
  public ReloadedKey forJob() {
    return forJob == null ? null : ReloadedKey.decode(forJob.encode());
  }

  private void count(Figure figure) {
    left |= figure == Figure.LEFT;
  }

  /** Returns whether the command reports the row as one that may be wrong, and so exits 1. */
  public boolean reportsRow() {
    return left;
  }
}
