package io.sluice.simulation;

import io.sluice.Pipelines;
import io.sluice.change.Change;
import io.sluice.change.Count;
import io.sluice.change.Counters;
import io.sluice.change.DeclaredColumn;
import io.sluice.change.Envelope;
import io.sluice.change.Event;
import io.sluice.change.Item;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Op;
import io.sluice.change.Origin;
import io.sluice.change.Row;
import io.sluice.change.Unavailable;
import io.sluice.change.Unreadable;
import io.sluice.config.Input;
import io.sluice.config.Pipeline;
import io.sluice.config.TableSpec;
import io.sluice.hbase.Layout;
import io.sluice.hbase.TableBridge;
import io.sluice.mend.MendRule;
import io.sluice.mend.SingleTable;
import io.sluice.steps.StepPlans;
import io.sluice.transform.Router;
import io.sluice.transform.Routes;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The real code of one shape of table, as a task opens it. An instance serves one thread. */
final class Job {
  private static final String SOURCES =
      """
      name: simulation
      hbase: {zookeeper: "127.0.0.1:1", write: %2$s}
      sources:
        messages0: {%1$s}
        messages1: {%1$s}
        messages2: {%1$s}
        change-topic0: {%1$s, format: debezium-json}
        change-topic1: {%1$s, format: debezium-json}
        shards0: {%1$s, format: debezium-json}
        shards1: {%1$s, format: debezium-json}
        backfill1: {type: jdbc, url: "jdbc:postgresql://127.0.0.1:1/d", username: u, password: p}
        captured0: {%3$s}
        captured1: {%3$s}
      tables:
      """;

  /** One pipeline for each way of batching, with a table for each shape. */
  private static final List<Pipeline> FILES =
      List.of(
          file("{}"),
          file("{batch-rows: 1, in-flight: 1}"),
          file("{batch-rows: 2, buffer: 2 kb}"),
          file("{max-rate: 1}"));

  private static final Map<String, List<DeclaredColumn>> DECLARED = declared();
  private static final StepPlans STEPS = StepPlans.compile(FILES.get(0), DECLARED);

  final TableSpec table;
  final List<Pipeline> pipelines;
  final Layout layout;
  final SingleTable singleTable;
  final MendRule mendRule;

  /**
   * How long from its timestamp a major compaction keeps a marker in the table that the job makes.
   */
  final long markersLastMillis;

  final long[] counts = new long[Count.values().length];
  final Counters.Tally tally = count -> counts[count.ordinal()]++;

  private final List<Router> routers = new ArrayList<>();
  private final List<List<Log>> logs = new ArrayList<>();

  Job(int shape) {
    table = FILES.get(0).tables().get(shape);
    pipelines = FILES.stream().map(this::withOnlyThisTable).toList();
    layout = new Layout(table);
    mendRule = new MendRule(table, DECLARED, Clock.systemUTC());
    markersLastMillis = TableBridge.markersLastMillis(table);
    singleTable =
        new SingleTable(
            pipelines.get(0),
            null,
            DECLARED,
            STEPS,
            Duration.ofMillis(markersLastMillis),
            Story.START);
    for (String feed : table.inputs().stream().map(Input::feed).distinct().toList()) {
      routers.add(new Routes(pipelines.get(0), feed, DECLARED, STEPS).open(name -> tally));
      logs.add(
          DECLARED.containsKey(feed)
              ? List.of(Log.named(feed))
              : List.of(Log.ofPartition(feed, "t", 0), Log.ofPartition(feed, "t", 1)));
    }
  }

  private Pipeline withOnlyThisTable(Pipeline all) {
    return new Pipeline(
        all.name(), all.hbase(), all.sources(), List.of(table), all.onError(), all.functions());
  }

  private static Pipeline file(String write) {
    String tables =
        IntStream.range(0, Shape.ALL.size())
            .mapToObj(shape -> "  t%d: %s\n".formatted(shape, Shape.ALL.get(shape).yaml()))
            .collect(Collectors.joining());
    return Pipelines.parse(
        SOURCES.formatted(
                "type: kafka, bootstrap-servers: \"127.0.0.1:1\", topics: [t]",
                write,
                "type: sqlserver, host: 127.0.0.1, port: 1, database: d, username: u, password: p")
            + tables,
        Map.of());
  }

  private static Map<String, List<DeclaredColumn>> declared() {
    List<DeclaredColumn> columns =
        Sent.COLUMNS.subList(0, Sent.C).stream()
            .map(name -> new DeclaredColumn(name, false))
            .toList();
    return Map.of(
        "captured0/dbo.t", columns, "captured1/dbo.t", columns, "backfill1/dbo.t", columns);
  }

  /** Returns a record's changes as a command gets them, which the job's counters do not see. */
  List<Change> changesOf(Story story, Journal log, String position, Sent sent) {
    long[] before = counts.clone();
    List<Change> changes = new ArrayList<>();
    route(
        story,
        log,
        position,
        sent,
        item -> {
          if (item instanceof Change change) {
            changes.add(change);
          }
        });
    System.arraycopy(before, 0, counts, 0, counts.length);
    return changes;
  }

  Log logOf(Journal log) {
    return logs.get(log.input).get(log.partition);
  }

  /** Hands a record to the router as its format would decode it. */
  void route(Story story, Journal log, String position, Sent sent, Consumer<Item> out) {
    Router router = routers.get(log.input);
    Log named = logOf(log);
    Origin origin =
        log.feed == Shape.Feed.BACKFILL
            ? Origin.ofBackfill(named.name())
            : new Origin(named, position);
    if (sent.kind() == Sent.Kind.TOMBSTONE) {
      router.tombstone(
          new Message(origin, sent.time(), null, List.of(), null), row(sent.row(), false), out);
      return;
    }
    boolean topic = log.feed.isChangeTopic();
    byte[] commit =
        story.topicHasPositions
            ? ByteBuffer.allocate(Long.BYTES).putLong(sent.commit()).array()
            : new byte[0];
    boolean keyed = topic ? story.topicNamesPrimaryKey : log.feed == Shape.Feed.CAPTURED;
    router.accept(
        new Event(
            Op.valueOf(sent.kind().name()),
            row(sent.row(), sent.bad()),
            sent.before() == null ? null : row(sent.before(), false),
            keyed ? List.of(story.keyIsPrimary ? "id" : "pk") : List.of(),
            origin,
            sent.kind() == Sent.Kind.SNAPSHOT ? sent.row()[Sent.PK] : "",
            sent.time(),
            null,
            topic ? new Envelope("d", "", "t" + sent.table(), commit) : null),
        out);
  }

  private static Row row(String[] values, boolean bad) {
    Row row = new Row(Sent.WIDTH);
    for (int column = 0; column < Sent.WIDTH; column++) {
      String value = values[column];
      if (bad && column == Sent.A) {
        row.add("a", new Unreadable("the simulation spoilt it"));
      } else if (value != null) {
        row.add(
            Sent.COLUMNS.get(column),
            switch (value) {
              case Sent.NULL -> null;
              case Sent.UNAVAILABLE -> Unavailable.VALUE;
              default -> value;
            });
      }
    }
    return row;
  }
}
