package io.sluice.source.jdbc;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;
import org.jspecify.annotations.Nullable;

/**
 * Rows of a table that have yet to be read.
 *
 * @param axis null for the whole table
 * @param from the first place on the axis, or {@link #START}
 * @param to the place after the last, or {@link #END}
 * @param nulls whether it is the rows that have no value there instead
 */
record Range(int id, @Nullable Axis axis, long from, long to, boolean nulls)
    implements SourceSplit, Serializable {
  static final long START = Long.MIN_VALUE;
  static final long END = Long.MAX_VALUE;
  static final Range WHOLE = new Range(0, null, START, END, false);

  /**
   * Cuts the places from least to most evenly. The outer ranges are open, so all rows are in one.
   */
  static List<Range> cut(Axis axis, long least, long most, int parts) {
    BigInteger width = BigInteger.valueOf(most).subtract(BigInteger.valueOf(least));
    List<Range> ranges = new ArrayList<>();
    long from = START;
    for (int part = 1; part < parts && least != START; part++) {
      long to =
          width
              .multiply(BigInteger.valueOf(part))
              .divide(BigInteger.valueOf(parts))
              .add(BigInteger.valueOf(least))
              .longValueExact();
      if (to > Math.max(from, least)) {
        ranges.add(new Range(ranges.size(), axis, from, to, false));
        from = to;
      }
    }
    ranges.add(new Range(ranges.size(), axis, from, END, false));
    ranges.add(new Range(ranges.size(), axis, START, END, true));
    return ranges;
  }

  @Override
  public String splitId() {
    return Integer.toString(id);
  }

  /** Returns whether its rows come in the order of the axis, so that it can be resumed. */
  boolean isOrdered() {
    return axis != null && !nulls;
  }

  /** Returns what is left once a row at that place is read. Others may have that place too. */
  Range from(long place) {
    return place > from && place < to ? new Range(id, axis, place, to, nulls) : this;
  }

  /** Flink logs each split, and its bounds are values of a column that a table may hide. */
  @Override
  public String toString() {
    return "range " + id;
  }
}
