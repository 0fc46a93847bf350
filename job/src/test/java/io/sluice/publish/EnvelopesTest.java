package io.sluice.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.Previews;
import io.sluice.change.Change;
import io.sluice.change.Item;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Origin;
import io.sluice.config.Input;
import io.sluice.config.KafkaSpec;
import io.sluice.config.Pipeline;
import io.sluice.format.Intake;
import io.sluice.it.Topic;
import io.sluice.steps.StepPlans;
import io.sluice.transform.Routes;
import io.sluice.version.KeyVersions;
import io.sluice.version.Referee;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a table publishes, and what a second job makes of it. */
class EnvelopesTest {
  private static final String PUBLISH = ", publish: {bootstrap-servers: '127.0.0.1:1', topic: out}";
  private static final String BY_NUMBER = ", version: {column: v, type: integer}";

  /** A table, and the keys and messages that it has published. */
  private static final class Publisher {
    final Pipeline pipeline;
    final Previews table;
    final List<byte[][]> sent = new ArrayList<>();
    final Map<String, Intake> intakes = new HashMap<>();
    final Map<String, KeyVersions> state = new HashMap<>();
    final Referee referee;
    final Envelopes envelopes;
    int offset;

    Publisher(Pipeline pipeline) {
      this.pipeline = pipeline;
      this.table = new Previews(pipeline);
      this.referee = new Referee(pipeline.tables().get(0), name -> count -> {});
      this.envelopes = new Envelopes("test", pipeline.tables().get(0));
      StepPlans steps = StepPlans.compile(pipeline, Map.of());
      for (Input input : pipeline.inputs()) {
        Routes routes = new Routes(pipeline, input.feed(), Map.of(), steps);
        intakes.put(
            input.feed(), new Intake((KafkaSpec) input.source(), routes.open(name -> count -> {})));
      }
    }

    Publisher send(String source, String message) {
      table.on(source, 0).send(message);
      Origin origin = new Origin(Log.ofPartition(source, "t", 0), "" + ++offset);
      intakes
          .get(source)
          .accept(
              new Message(origin, Previews.TIME, null, List.of(), Topic.json(message)),
              this::judge);
      return this;
    }

    void judge(Item item) {
      Change change = (Change) item;
      if (change.bypassesState()) {
        publish(change);
      } else {
        state.compute(
            new String(change.rowKey(), UTF_8),
            (key, known) ->
                referee.judge(change, known == null ? KeyVersions.NONE : known, this::publish));
      }
    }

    void publish(Item item) {
      Change change = (Change) item;
      envelopes
          .of(change)
          .forEach(value -> sent.add(new byte[][] {change.content().publication().key(), value}));
    }

    Previews rebuilt(String keys) {
      Previews second = new Previews("key: id" + keys, ", format: debezium-json");
      sent.forEach(message -> second.send(message[0], message[1]));
      assertThat(second.reasons()).isEmpty();
      return second;
    }
  }

  private static Publisher publisher(String keys) {
    return new Publisher(Pipelines.withTable("from: [in, other], key: id" + keys + PUBLISH));
  }

  @Test
  void aRowWhoseMarkerIsRaisedIsPublishedWhole() {
    Publisher first = publisher(BY_NUMBER);
    Origin origin = new Origin(Log.ofPartition("in", "t", 0), "1");
    Message message =
        new Message(origin, Previews.TIME, null, List.of(), Topic.json("{'id':1,'v':1,'a':2}"));
    first
        .intakes
        .get("in")
        .accept(
            message,
            item -> {
              Change change = (Change) item;
              first.publish(change.with(change.effect(), change.cells(), change.stamp() + 9));
            });

    assertThat(first.sent).hasSize(1);
    assertThat(first.rebuilt(BY_NUMBER).rows().get("1")).containsEntry("a", "2");
  }

  @Test
  void aMessageHasTheStoredColumnsWithTheirTypesItsOperationAndItsStamp() {
    Publisher first =
        publisher(
                BY_NUMBER
                    + ", types: {raw: BYTES}, compute: {phone: 'MASK(phone, 3, 4)'}, exclude: [card]")
            .send(
                "in",
                "{'id':7.0,'v':1,'phone':'13812345678','card':'4111','raw':'/wA=','ok':true,'n':null,'o':{'a':1}}")
            .send("in", "{'id':8,'v':2,'phone':'13812345678','__deleted':true}");

    assertThat(first.sent.stream().map(it -> new String(it[0], UTF_8) + new String(it[1], UTF_8)))
        .map(text -> text.replace('"', '\'').replaceFirst(",'ts_ms':\\d+}$", "}"))
        .containsExactly(
            "{'id':'7'}{'op':'u','before':null,'after':{'id':7.0,'v':1,'raw':'/wA=','ok':true,'n':null,'o':'{\\'a\\':1}','phone':'138****5678'},'source':{'connector':'sluice','db':'test','table':'t','op':'upsert','stamp':1025,'ts_ms':1772331330000,'origin':'in/t/0@1','binary':['raw']}}",
            "{'id':'8'}{'op':'d','before':{'id':8},'after':null,'source':{'connector':'sluice','db':'test','table':'t','op':'delete','stamp':2050,'ts_ms':1772331330000,'origin':'in/t/0@2'}}");
    assertThat(first.rebuilt("").rows()).isEqualTo(first.table.rows());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        BY_NUMBER,
        BY_NUMBER + ", layout: {packed: true}",
        BY_NUMBER + ", layout: {shared: true}",
        ", mode: patch",
        BY_NUMBER + ", mode: patch",
        BY_NUMBER + ", mode: history",
        ", mode: history"
      })
  void aSecondJobBuildsTheSameTableAlsoIfMessagesComeAgain(String keys) {
    Pipeline pipeline = Pipelines.withTable("from: [in, other], key: id" + keys + PUBLISH);
    for (int seed = 0; seed < 100; seed++) {
      Random random = new Random(seed);
      Publisher first = new Publisher(pipeline);
      List<Integer> versions = new ArrayList<>(IntStream.range(1, 15).boxed().toList());
      Collections.shuffle(versions, random);
      for (int version : versions) {
        String source = random.nextBoolean() ? "in" : "other";
        String column = source + random.nextInt(2);
        String rest =
            switch (random.nextInt(5)) {
              case 0 -> "'__deleted':true";
              case 1 -> "'%s':null".formatted(column);
              default -> "'%s':'x%d'".formatted(column, version);
            };
        first.send(source, "{'id':%d,'v':%d,%s}".formatted(random.nextInt(2), version, rest));
      }
      int from = random.nextInt(first.sent.size());
      first.sent.addAll(List.copyOf(first.sent.subList(from, first.sent.size())));

      Previews second = first.rebuilt(keys.replace(", layout: {shared: true}", ""));

      assertThat(second.rows()).as("seed %d", seed).isEqualTo(first.table.rows());
    }
  }

  @Test
  void whatThePublisherWritesAgainAtOneStampIsWrittenAgain() {
    Previews second = new Previews("key: id", ", format: debezium-json");

    for (String level : List.of("SILVER", "GOLD", "SILVER")) {
      second.send(
          "{'op':'u','after':{'id':1,'level':'%s'},'source':{'connector':'sluice','stamp':9}}"
              .formatted(level));
      assertThat(second.rows().get("1")).containsEntry("level", level);
    }
  }

  @Test
  void aStampThatIsNoNumberIsADeadLetter() {
    Previews second =
        new Previews("key: id", ", format: debezium-json")
            .send("{'op':'c','after':{'id':1},'source':{'connector':'sluice','stamp':'x'}}");

    assertThat(second.reasons()).singleElement().asString().contains("no valid stamp");
  }
}
