package io.sluice.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One log: a captured table's changes since its pin, or a partition. */
final class Journal {
  final int input;
  final int partition;
  final Shape.Feed feed;
  final List<Sent> records = new ArrayList<>();

  /** The offset at which the history starts to read it. */
  int start;

  /** A captured table's rows by primary key, at the pin and after each statement. */
  final List<Moment> moments = new ArrayList<>();

  /** The snapshot reads moments from the first after the pin's time, up to the last that races. */
  int firstReadable;

  int lastRacing;
  long pinTime;

  /** The number of a captured table. */
  int table;

  /** By commit time, the moment after its last update of a key, or of a row without a version. */
  final Map<Long, Integer> settledAt = new HashMap<>();

  /** The table as it was once {@code offset} records were committed. */
  record Moment(int offset, String[][] rows) {}

  Journal(int input, int partition, Shape.Feed feed) {
    this.input = input;
    this.partition = partition;
    this.feed = feed;
  }

  /** Returns how many of its first records were committed while the snapshot was being read. */
  int raceEnd() {
    return moments.isEmpty() ? 0 : moments.get(lastRacing).offset();
  }

  /** Returns whether the row at this place changes while the snapshot is being read. */
  boolean races(int place) {
    return records.subList(0, raceEnd()).stream().anyMatch(sent -> Sent.place(sent.row()) == place);
  }

  /** Returns the offset after the last of those records that changes this key, or 0. */
  int racesUntil(int key) {
    int until = raceEnd();
    while (until > 0 && !records.get(until - 1).changes(key)) {
      until--;
    }
    return until;
  }
}
