package io.sluice.reload;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Previews;
import io.sluice.SingleTables;
import io.sluice.change.Change;
import io.sluice.change.Item;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Origin;
import io.sluice.config.TableSpec;
import io.sluice.format.Intake;
import io.sluice.hbase.Layout;
import io.sluice.hbase.StoredRow;
import io.sluice.mend.Held;
import io.sluice.mend.MendRule;
import io.sluice.mend.SingleTable;
import io.sluice.mend.Trace;
import io.sluice.mend.Wanted;
import io.sluice.version.KeyVersions;
import io.sluice.version.Referee;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.client.Put;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Seeded histories, through the job's rules and the reload's, on cells and markers as HBase has
 * them.
 */
class FoldTest {
  private static final String WRONG = "compute: {twice: n * 3, junk: n}";
  private static final String RIGHT = "compute: {twice: n * 2}";

  /** Each row's cells, the last written first. */
  private static final class Store {
    final Map<String, List<Cell>> rows = new TreeMap<>();
    final Map<String, KeyVersions> state = new HashMap<>();

    void write(Put put) {
      put.getFamilyCellMap().values().forEach(cells -> cells(put.getRow()).addAll(0, cells));
    }

    List<Cell> cells(byte[] row) {
      return rows.computeIfAbsent(new String(row, ISO_8859_1), unused -> new ArrayList<>());
    }

    /** Returns the data cells that a reader sees. */
    Map<String, Map<String, String>> shown(TableSpec table) {
      Map<String, Map<String, String>> shown = new TreeMap<>();
      rows.forEach(
          (row, cells) -> {
            Map<String, Cell> newest = new HashMap<>();
            cells.stream()
                .filter(cell -> cell.getType() == Cell.Type.Put)
                .filter(cell -> cells.stream().noneMatch(marker -> hides(marker, cell)))
                .forEach(
                    cell ->
                        newest.merge(
                            new String(CellUtil.cloneQualifier(cell), UTF_8),
                            cell,
                            (a, b) -> b.getTimestamp() > a.getTimestamp() ? b : a));
            if (!newest.isEmpty()) {
              shown.put(row, StoredRow.of(table, List.copyOf(newest.values())).columns());
            }
          });
      return shown;
    }

    private static boolean hides(Cell marker, Cell cell) {
      return marker.getTimestamp() >= cell.getTimestamp()
          && (marker.getType() == Cell.Type.DeleteFamily
              ? CellUtil.matchingFamily(marker, cell)
              : marker.getType() == Cell.Type.DeleteColumn
                  && CellUtil.matchingColumn(marker, cell));
    }
  }

  private record Steps(SingleTable table, Intake intake, Layout layout) {
    static Steps of(String keys) {
      SingleTable table = SingleTables.of("key: [id], types: {n: INT}, " + keys, "");
      return new Steps(
          table, new Intake(table.topics().get(0), table.router("in")), new Layout(table.spec()));
    }

    List<Change> changes(List<Message> messages) {
      List<Change> changes = new ArrayList<>();
      messages.forEach(message -> intake.accept(message, item -> changes.add((Change) item)));
      return changes;
    }

    Store run(Store store, List<Message> messages) {
      Referee referee = table.referee();
      Consumer<Item> write =
          item -> store.write(layout.put(layout.rowKey((Change) item), List.of((Change) item)));
      for (Change change : changes(messages)) {
        if (change.bypassesState()) {
          write.accept(change);
        } else {
          store.state.compute(
              new String(change.rowKey(), UTF_8),
              (row, state) ->
                  referee.judge(change, requireNonNullElse(state, KeyVersions.NONE), write));
        }
      }
      return store;
    }

    /** Returns the writes of a reload that reads all these messages. */
    List<Change> fold(Store store, List<Message> messages) {
      Supplier<Fold> maker = Fold.of(table, new Reach(0, false, Map.of()));
      Map<String, Fold> folds = new TreeMap<>();
      Function<String, Fold> of =
          row ->
              folds.computeIfAbsent(
                  table.spec().mode() == TableSpec.Mode.HISTORY ? HistoryFold.instant(row) : row,
                  unused -> maker.get());
      store.rows.forEach(
          (row, cells) -> {
            Found found = Found.of(table.spec(), row.getBytes(ISO_8859_1), Held.of(cells));
            of.apply(row).found(found.exists() ? found.asReread() : found);
          });
      changes(messages)
          .forEach(change -> of.apply(new String(layout.rowKey(change), ISO_8859_1)).add(change));
      List<Change> writes = new ArrayList<>();
      folds.values().forEach(fold -> fold.end(writes::add, figure -> {}));
      return writes;
    }

    void mend(Store store, List<Change> writes) {
      MendRule rule = new MendRule(table.spec(), table.declared(), Clock.systemUTC());
      for (Change change : writes) {
        Held held = Held.of(store.cells(layout.rowKey(change)));
        Wanted wanted =
            new Again(
                    table,
                    false,
                    change,
                    Set.of(Trace.of(table.spec(), held).origin()),
                    figure -> {})
                .plan(held);
        Put put = wanted == null ? null : rule.decide(wanted, held).put();
        if (put != null) {
          store.write(put);
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "mode: latest | , filter: n > 1",
        "mode: latest | ",
        "version: {column: v, type: time} | , delete-when: n = 1",
        "version: {column: v, type: integer} | , filter: n > 1, delete-when: n = 2",
        "version: {column: v, type: integer}, layout: {packed: true} | , filter: n > 1",
        "layout: {shared: true} | ",
        "layout: {meta: false} | ",
        "mode: patch | ",
        "mode: patch, version: {column: v, type: integer} | ",
        "mode: history | , filter: n > 1",
        "mode: history, version: {column: v, type: time}, layout: {packed: true} | , delete-when: n = 1"
      })
  void aReloadLeavesWhatTheRightFileWouldHaveAlsoUnderLaterChanges(String table, String more) {
    // In a shared table the job removes only the columns that it has written itself.
    Steps wrong =
        Steps.of(table + ", " + WRONG + (table.contains("shared") ? "" : ", exclude: [b]"));
    Steps right = Steps.of(table + ", " + RIGHT + requireNonNullElse(more, ""));
    TableSpec spec = right.table().spec();
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      List<Message> before = messages(random, 0, 12, spec);
      List<Message> during = messages(random, 100, 2, spec);
      List<Message> after = messages(random, 200, 2, spec);

      Store store = wrong.run(new Store(), before);
      List<Change> writes = right.fold(store, before);
      right.run(store, during);
      right.mend(store, writes);
      Store expected = right.run(right.run(new Store(), before), during);
      assertThat(store.shown(spec)).as("seed %d", seed).isEqualTo(expected.shown(spec));
      assertThat(right.run(store, after).shown(spec))
          .as("seed %d, later", seed)
          .isEqualTo(right.run(expected, after).shown(spec));
    }
  }

  /** Times tie often. Versions come out of order, and tie unless the mode gives a tie no order. */
  private static List<Message> messages(Random random, int from, int count, TableSpec table) {
    List<Integer> versions = new ArrayList<>(IntStream.range(from, from + count).boxed().toList());
    Collections.shuffle(versions, random);
    List<Message> messages = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int version =
          table.mode() == TableSpec.Mode.PATCH ? versions.get(i) : versions.get(i) / 3 * 3;
      // Every delete passes the filters: a reload cannot take one back, as a marker has no origin.
      boolean deletes = random.nextInt(8) == 0;
      String json =
          "{'id':%d,'v':%d,'n':%d%s%s}"
              .formatted(
                  random.nextInt(3),
                  Previews.TIME + 100L * version,
                  deletes ? 5 : random.nextInt(6),
                  List.of("", ",'a':null", ",'a':" + i, ",'b':" + i).get(random.nextInt(4)),
                  deletes ? ",'__deleted':true" : "");
      Origin origin = new Origin(Log.ofPartition("in", "t", 0), Integer.toString(from + i));
      messages.add(
          new Message(
              origin,
              Previews.TIME + from + i / 4,
              null,
              List.of(),
              json.replace('\'', '"').getBytes(UTF_8)));
    }
    return messages;
  }
}
