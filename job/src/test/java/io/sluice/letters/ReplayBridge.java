package io.sluice.letters;

import io.sluice.change.Change;
import io.sluice.deadletter.StoredLetter;
import io.sluice.mend.Errand;
import io.sluice.mend.LogOrder;
import io.sluice.mend.MendRule;
import io.sluice.mend.SingleTable;
import java.util.List;

/** The real replay of one dead letter, for the simulation, which is in another package. */
public final class ReplayBridge {
  private final LateChange change;

  public ReplayBridge(SingleTable table, MendRule rule, Change change, long storedAt) {
    StoredLetter letter =
        new StoredLetter("", "", LogOrder.origin(change), "", List.of(), change.time(), storedAt);
    this.change = new LateChange(table, rule, letter, change, false);
  }

  public Errand write() {
    return change;
  }

  /** Returns whether the row is absent, so that the command would search the topics for deletes. */
  public boolean isInDoubt() {
    return change.state() == LateChange.State.IN_DOUBT;
  }

  public boolean tiesWithDelete() {
    return change.tiesWithDelete();
  }

  /** Ends the doubt: no delete outranks it. */
  public void clear() {
    change.clear();
  }

  /** Returns whether the command removes the dead letter, as written or outdated. */
  public boolean isSettled() {
    return change.state() == LateChange.State.WRITTEN
        || change.state() == LateChange.State.OUTDATED;
  }
}
