package io.sluice.simulation;

import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The program that wrote an adopted table until the cut-over. Its cells have the time at which it
 * wrote them, which is later than their version, and than many changes that the job reads.
 */
final class OldWriter {
  private static final byte[] DATA = Bytes.toBytes("cf_data");

  /** Its last write of each key that it wrote. The job never reads these. */
  final Journal log = new Journal(0, 0, Shape.Feed.OLD_WRITER);

  final long cutOver;

  /** Whether it deletes a row column by column, which leaves no marker for the family. */
  private final boolean deletesColumns;

  OldWriter(Story story, Dice dice) {
    Shape shape = story.shape;
    // A captured table's snapshot comes after the cut-over, and without versions has its own time.
    boolean beforePin = shape.has(Shape.Feed.CAPTURED) && shape.order() == Shape.Version.NONE;
    cutOver = beforePin ? Story.START - 1 : story.time(dice.below(4)) + story.tick / 2;
    for (int key = 0; key < story.keys; key++) {
      long time = cutOver - (long) story.tick * dice.below(3);
      String[] row = new String[Sent.WIDTH];
      row[Sent.ID] = Integer.toString(key);
      if (shape.version() == Shape.Version.TIME) {
        row[Sent.V] = Long.toString(Math.min(time, story.time(dice.below(10))));
      }
      // In a shared table, the columns that no change names are another writer's.
      if (!shape.shared()) {
        row[Sent.A] = story.value();
        row[Sent.C] = story.value();
      }
      boolean deleted =
          shape.mode() == Shape.Mode.LATEST
              && !shape.shared()
              && !shape.has(Shape.Feed.BACKFILL)
              && dice.percent(20);
      if (dice.percent(80)) {
        log.records.add(
            Sent.message(deleted ? Sent.Kind.DELETE : Sent.Kind.UPSERT, row, time, false));
      }
    }
    log.start = log.records.size();
    deletesColumns = !shape.packed() && story.keys == Story.KEYS;
  }

  /** Writes each row twice, so that removing a cell would uncover an older one. */
  void write(HBaseModel hbase) {
    for (Sent sent : log.records) {
      byte[] rowKey = Bytes.toBytes(sent.row()[Sent.ID]);
      Put put = new Put(rowKey);
      for (int column = 0; column < Sent.WIDTH; column++) {
        if (sent.row()[column] != null) {
          byte[] name = Bytes.toBytes(Sent.COLUMNS.get(column));
          put.addColumn(DATA, name, sent.time() - 1, Bytes.toBytes("earlier"));
          put.addColumn(DATA, name, sent.time(), Bytes.toBytes(sent.row()[column]));
        }
      }
      if (sent.kind() == Sent.Kind.DELETE) {
        put.getFamilyCellMap().put(DATA, markers(rowKey, sent.time()));
      }
      hbase.apply(put);
    }
  }

  private List<Cell> markers(byte[] rowKey, long time) {
    if (!deletesColumns) {
      return List.of(new KeyValue(rowKey, DATA, null, time, KeyValue.Type.DeleteFamily));
    }
    return Sent.COLUMNS.stream()
        .<Cell>map(
            name ->
                new KeyValue(rowKey, DATA, Bytes.toBytes(name), time, KeyValue.Type.DeleteColumn))
        .toList();
  }
}
