package io.sluice.simulation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One table of the {@link Database}. A row's place in it is its column {@code pk}.
 *
 * @param number tells it from the database's other tables
 * @param logs where its changes go, by the row's place; another table may share them
 * @param moments its rows before the first statement, and after each
 */
@SuppressWarnings("ArrayRecordComponent")
record DatabaseTable(
    int number, List<Journal> logs, String[][] rows, List<Journal.Moment> moments) {
  static final int ROWS = 3;

  DatabaseTable(int number, List<Journal> logs) {
    this(number, logs, new String[ROWS][], new ArrayList<>());
  }

  boolean isCaptured() {
    return logs.get(0).feed == Shape.Feed.CAPTURED;
  }

  boolean has(int key) {
    return Arrays.stream(rows).anyMatch(row -> row != null && Sent.key(row) == key);
  }

  Journal logOf(int place) {
    return logs.get(place % logs.size());
  }

  void recordMoment() {
    moments.add(new Journal.Moment(logs.get(0).records.size(), rows.clone()));
  }
}
