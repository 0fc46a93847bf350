package io.sluice.reload;

import io.sluice.config.TableSpec;
import io.sluice.source.kafka.Reread;
import java.io.Serializable;
import java.util.List;

/**
 * How much of a table's messages a reload reads.
 *
 * @param horizon it reads every message of this record time or later; 0 if it reads all ever sent
 * @param skips whether it leaves out messages that the topics still hold
 */
record Reach(long horizon, boolean skips) implements Serializable {
  static Reach of(List<Reread.Part> parts) {
    return new Reach(
        parts.stream().mapToLong(Reread.Part::horizon).max().orElse(0),
        parts.stream().anyMatch(Reread.Part::skips));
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
