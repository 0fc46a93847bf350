package io.sluice.source.sqlserver;

import io.debezium.connector.sqlserver.Lsn;
import java.time.Instant;
import java.time.ZoneId;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Where a table's changes are read from, taken before its snapshot. The connector would take an LSN
 * for each chunk, and a new one after a failure, which misses the delete of a row that it has
 * already emitted.
 *
 * @param lsn every change after it is read
 * @param time the server's clock, which the snapshot's rows carry
 * @param zone the stated zone, or else the server's offset at that time
 */
record Pin(String lsn, Instant time, ZoneId zone) implements SourceEvent {
  /** Reads what {@link #text} wrote. */
  static Pin parse(String text) {
    String[] parts = text.split(" ", -1);
    return new Pin(parts[0], Instant.parse(parts[1]), ZoneId.of(parts[2]));
  }

  /** Returns the stored spelling. */
  String text() {
    return lsn + " " + time + " " + zone;
  }

  Lsn position() {
    return Lsn.valueOf(lsn);
  }
}
