package io.sluice.reload;

import io.sluice.config.TableSpec;
import io.sluice.source.kafka.Reread;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How much of a table's messages a reload reads.
 *
 * @param horizon it reads every message of this record time or later; 0 if it reads all ever sent
 * @param skips whether it leaves out messages that the topics still hold
 * @param committed by a partition's log, the offset that the job had committed at the start
 */
record Reach(long horizon, boolean skips, Map<Long, Long> committed) implements Serializable {
  static Reach of(List<Reread.Part> parts) {
    return new Reach(
        parts.stream().mapToLong(Reread.Part::horizon).max().orElse(0),
        parts.stream().anyMatch(Reread.Part::skips),
        parts.stream()
            .collect(Collectors.toMap(Reread.Part::log, Reread.Part::committed, Math::min)));
  }

  /** Returns whether all that can have written a table's cells was read. */
  boolean coversAllOf(TableSpec table) {
    return horizon == 0
        && !skips
        && !table.layout().shared()
        && !table.layout().adopt()
        && table.inputs().stream().allMatch(input -> input.table() == null);
  }
}
