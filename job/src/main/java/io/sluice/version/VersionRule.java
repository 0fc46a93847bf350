package io.sluice.version;

import io.sluice.change.Change;
import io.sluice.config.TableSpec;
import org.jspecify.annotations.Nullable;

/**
 * How a mode orders the changes of one key. A stamp may depend on its own log's history only,
 * because a replay keeps the order within a log but not between logs.
 */
@FunctionalInterface
interface VersionRule {

  /**
   * Judges a change that its own log does not refuse.
   *
   * @param last the entry that it follows in its log, if there is one
   */
  Verdict judge(Change change, @Nullable LogEntry last, KeyVersions state);

  /** Returns the rule of a table's mode. */
  static VersionRule of(TableSpec table, JobAttempt attempt) {
    return switch (table.mode()) {
      case LATEST ->
          table.layout().shared()
              ? new SharedRule(new LatestRule(table, attempt))
              : new LatestRule(table, attempt);
      case PATCH -> new PatchRule(table, attempt);
      case HISTORY -> new HistoryRule(table, attempt);
    };
  }
}
