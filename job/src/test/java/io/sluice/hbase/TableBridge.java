package io.sluice.hbase;

import io.sluice.config.TableSpec;
import org.apache.commons.lang3.math.NumberUtils;

/** The real table settings, for the simulation, which is in another package. */
public final class TableBridge {
  private TableBridge() {}

  /** Returns how long a major compaction keeps delete markers in a table that the job creates. */
  public static long markersLastMillis(TableSpec table) {
    return NumberUtils.toLong(
        Blueprint.of(table).forNewTable().getValue("hbase.hstore.time.to.purge.deletes"), 0);
  }
}
