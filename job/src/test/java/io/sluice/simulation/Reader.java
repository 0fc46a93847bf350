package io.sluice.simulation;

import io.sluice.udf.PackedRow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.util.Bytes;

/** Reads the table by docs/stored-layout.md, and shows each row to its key's watch. */
final class Reader {
  private static final byte[] DATA = Bytes.toBytes("cf_data");
  private static final byte[] OP = Bytes.toBytes("op");
  private static final byte[] PACKED = Bytes.toBytes("row");

  /** A timestamp that no change has, of any kind of stamp. */
  private static final long NO_STAMP = 700;

  private static final byte[] THEIRS = Bytes.toBytes("theirs");
  private static final List<byte[]> QUALIFIERS = Sent.COLUMNS.stream().map(Bytes::toBytes).toList();

  private final Story story;
  private final Oracle oracle;
  private final Shape shape;
  private final HBaseModel hbase;
  private final Progress progress;
  private final List<Watch> rows = new ArrayList<>();
  private final List<HistoryWatch> histories = new ArrayList<>();

  Reader(Story story, Oracle oracle, HBaseModel hbase, Progress progress) {
    this.story = story;
    this.oracle = oracle;
    this.shape = story.shape;
    this.hbase = hbase;
    this.progress = progress;
    for (int key = 0; key < story.keys; key++) {
      if (shape.mode() == Shape.Mode.HISTORY) {
        histories.add(new HistoryWatch(story, oracle.factsOf(key)));
      } else {
        List<Fact> facts = oracle.factsOf(key);
        rows.add(
            oracle.hasRivals(key) ? new SourceRowsWatch(shape, facts) : new RowWatch(shape, facts));
      }
      if (shape.shared()) {
        hbase.apply(
            new Put(Bytes.toBytes(Integer.toString(key)))
                .addColumn(DATA, THEIRS, NO_STAMP, THEIRS));
      }
    }
  }

  /** Checks a row, and returns its cells. */
  String[] look(String rowKey) {
    int key = rowKey.charAt(0) - '0';
    String[] cells = new String[Sent.WIDTH];
    String op = null;
    boolean theirs = false;
    for (HBaseModel.Shown column : hbase.get(rowKey)) {
      if (!Bytes.equals(column.family(), DATA)) {
        op = Bytes.equals(column.qualifier(), OP) ? Bytes.toString(column.value()) : op;
      } else if (Bytes.equals(column.qualifier(), THEIRS)) {
        theirs = true;
      } else if (Bytes.equals(column.qualifier(), PACKED)) {
        PackedRow packed = PackedRow.decode(column.value());
        packed.columns().forEach((name, value) -> cells[Sent.COLUMNS.indexOf(name)] = value);
        op = packed.meta().get("op");
      } else {
        cells[place(column.qualifier())] = Bytes.toString(column.value());
      }
    }
    if (theirs != shape.shared()) {
      throw new Violation(Violation.Kind.LOST, "row " + rowKey + " lost another writer's cell");
    }
    if (shape.mode() == Shape.Mode.HISTORY) {
      histories.get(key).see(rowKey, String.valueOf(op).toUpperCase(Locale.ROOT), cells);
    } else if (!progress.isCatchingUp(key)) {
      rows.get(key).see(cells, progress.visible, progress.mayMix(key));
      boolean empty = Arrays.stream(cells).allMatch(Objects::isNull);
      if (op == null ? !empty && !shape.adopt() : empty) {
        throw new Violation(
            Violation.Kind.TORN, "row " + rowKey + " has op " + op + " and " + Sent.text(cells));
      }
    }
    return cells;
  }

  /**
   * Where only a database feeds a latest table, the end result needs no order of changes: it is a
   * row that the database has.
   */
  private void compareWithDatabase(int key, String[] cells) {
    if (!story.mirrorsDatabase()
        || progress.isCatchingUp(key)
        || oracle.factsOf(key).stream().anyMatch(fact -> fact.letter)) {
      return;
    }
    List<String> rows =
        story.database.rowsOf(key).stream()
            .filter(row -> !shape.filter() || Sent.PASSES.equals(row[Sent.F]))
            .map(row -> Arrays.stream(row).map(value -> Sent.NULL.equals(value) ? null : value))
            .map(row -> Sent.text(row.toArray(String[]::new)))
            .toList();
    boolean absent = Arrays.stream(cells).allMatch(Objects::isNull);
    // Which of several rows' cells may mix is the watch's to say.
    boolean mixed = rows.size() > 1 && !absent && progress.mayMix(key);
    if (rows.isEmpty() ? !absent : !(mixed || rows.contains(Sent.text(cells)))) {
      throw new Violation(
          absent ? Violation.Kind.LOST : Violation.Kind.STALE,
          "row %d is %s, and the database has %s".formatted(key, Sent.text(cells), rows));
    }
  }

  private static int place(byte[] qualifier) {
    int place = 0;
    while (!Bytes.equals(QUALIFIERS.get(place), qualifier)) {
      place++;
    }
    return place;
  }

  /** Checks that HBase holds all that came before the last checkpoint. */
  void checkpoint(boolean atEnd) {
    for (int key = 0; key < rows.size(); key++) {
      if (atEnd) {
        oracle.factsOf(key).stream()
            .filter(fact -> fact.settled)
            .forEach(fact -> fact.force = Fact.Force.BINDING);
      }
      rows.get(key).checkpoint(progress.saved, atEnd);
      String[] cells = look(Integer.toString(key));
      if (atEnd) {
        compareWithDatabase(key, cells);
      }
    }
    for (HistoryWatch history : histories) {
      history.checkpoint(progress.saved);
      if (atEnd) {
        history.end();
      }
    }
  }
}
