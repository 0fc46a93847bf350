package io.sluice.version;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.ChangeLogs;
import io.sluice.Pipelines;
import io.sluice.Previews;
import io.sluice.change.Change;
import io.sluice.change.Counters;
import io.sluice.change.DeadLetter;
import io.sluice.change.Event;
import io.sluice.change.Item;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Op;
import io.sluice.change.Origin;
import io.sluice.change.Row;
import io.sluice.change.Truncation;
import io.sluice.config.KafkaSpec;
import io.sluice.config.Pipeline;
import io.sluice.format.Intake;
import io.sluice.it.Topic;
import io.sluice.steps.StepPlans;
import io.sluice.transform.Router;
import io.sluice.transform.Routes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A backfilled row against a change log, in both orders of arrival. */
class BackfillRuleTest {
  /** Returns the last change that is written, or a dead letter's reason. */
  private static String winner(String type, Object version, boolean backfillFirst, String message) {
    return winner(type, version, backfillFirst, message, "from: [j/t, in]");
  }

  /** The backfill runs with the first file, and the topic with one that has those keys. */
  private static String winner(
      String type, Object version, boolean backfillFirst, String message, String keys) {
    Pipeline pipeline = pipeline(type, "from: [j/t, in]");
    Pipeline later = pipeline(type, keys);
    StepPlans steps = StepPlans.compile(pipeline, Map.of());
    Counters none = table -> count -> {};
    Row row = new Row(2).add("id", 1).add("v", version);
    List<Item> items = new ArrayList<>();
    new Routes(pipeline, "j/t", Map.of(), steps)
        .open(none)
        .accept(
            new Event(Op.SNAPSHOT, row, null, List.of(), Origin.ofBackfill("j/t"), "", -1, null),
            items::add);
    Origin origin = new Origin(Log.ofPartition("in", "t", 0), "0");
    new Intake(
            (KafkaSpec) pipeline.source("in"),
            new Routes(later, "in", Map.of(), StepPlans.compile(later, Map.of())).open(none))
        .accept(
            new Message(origin, Previews.TIME, null, List.of(), Topic.json(message)), items::add);
    if (!backfillFirst) {
      Collections.reverse(items);
    }

    Referee referee = new Referee(pipeline.tables().get(0), none);
    KeyVersions state = KeyVersions.NONE;
    List<Item> written = new ArrayList<>();
    for (Item item : items) {
      state = referee.judge((Change) item, state, written::add);
    }
    return written.stream().anyMatch(DeadLetter.class::isInstance)
        ? "letter"
        : ((Change) written.get(written.size() - 1)).op().word();
  }

  private static Pipeline pipeline(String type, String keys) {
    return Pipelines.parse(
        Pipelines.text(
                "%s, key: id, version: {column: v, type: %s}".formatted(keys, type),
                ", format: debezium-json")
            .replace("sources:\n", "sources:\n  j: {type: jdbc, url: 'jdbc:h2:mem:'}\n"),
        Map.of());
  }

  @Test
  void aBackfillsRowsGoWithTheirTruncatedTableWhicheverComesFirst() {
    Pipeline pipeline = pipeline("time", "from: [j/t, in/public.t], on-truncate: delete");
    StepPlans steps = StepPlans.compile(pipeline, Map.of());
    List<Item> items = new ArrayList<>();
    Router topic = new Routes(pipeline, "in", Map.of(), steps).open(Counters.NONE);
    topic.followTruncates(items::add);
    Origin origin = new Origin(Log.ofPartition("in", "t", 0), "0");
    byte[] truncate = Topic.json(ChangeLogs.truncate("t", 100));
    new Intake((KafkaSpec) pipeline.source("in"), topic)
        .accept(new Message(origin, Previews.TIME, null, List.of(), truncate), items::add);
    Row row = new Row(2).add("id", 1).add("v", "2026-01-01");
    new Routes(pipeline, "j/t", Map.of(), steps)
        .open(Counters.NONE)
        .accept(
            new Event(Op.SNAPSHOT, row, null, List.of(), Origin.ofBackfill("j/t"), "", -1, null),
            items::add);
    Truncation truncation = (Truncation) items.get(0);
    Change backfilled = (Change) items.get(1);
    TruncationRule rule =
        TruncationRule.ofAll(pipeline, table -> new Referee(table, Counters.NONE), Counters.NONE)
            .get(0);

    List<Item> written = new ArrayList<>();
    KeyVersions state = rule.judge(backfilled, KeyVersions.NONE, item -> {});
    rule.remember(truncation);
    rule.apply(truncation, backfilled.rowKey(), state, written::add);
    rule.judge(backfilled, KeyVersions.NONE, written::add);

    assertThat(written)
        .hasSize(2)
        .allMatch(
            item -> item instanceof Change it && it.isDelete() && it.stamp() >= backfilled.stamp());
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'id':1}", "{'id':1,'v':0}", "{'id':1,'v':1}"})
  void aDeleteWithoutItsVersionIsADeadLetterAfterTheBackfillHasLeftTheFile(String before) {
    String delete = ChangeLogs.postgres("t", 100, "d", before, null);

    assertThat(winner("integer", 5, true, delete, "from: [in/t]")).isEqualTo("letter");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          time    | 2026-01-02 | {'op':'c','after':{'id':1,'v':'2026-01-01'}}  | snapshot
          time    | 2026-01-02 | {'op':'c','after':{'id':1,'v':'2026-01-02'}}  | insert
          time    | 2026-01-02 | {'op':'d','before':{'id':1,'v':'2026-01-02'}} | delete
          time    | 2026-01-02 | {'op':'d','before':{'id':1}}                  | delete
          time    |            | {'op':'c','after':{'id':1,'v':'2001-01-01'}}  | insert
          time    | 9000-01-01 | {'op':'d','before':{'id':1,'v':'9000-01-01'}} | delete
          integer | 5          | {'op':'c','after':{'id':1,'v':4}}             | snapshot
          integer | 5          | {'op':'u','after':{'id':1,'v':5}}             | update
          integer | 5          | {'op':'d','before':{'id':1,'v':5}}            | delete
          integer | 5          | {'op':'d','before':{'id':1}}                  | letter
          """)
  void theOrderOfArrivalChangesNothing(String type, String version, String message, String winner) {
    assertThat(winner(type, version, true, message)).isEqualTo(winner);
    assertThat(winner(type, version, false, message)).isEqualTo(winner);
  }

  @Test
  void anUpdateWithoutAllColumnsDoesNotShutTheBackfilledRowOut() {
    String partial = "{'op':'u','after':{'id':1,'v':6,'notes':'__debezium_unavailable_value'}}";

    assertThat(winner("integer", 5, true, partial)).isEqualTo("update");
    assertThat(winner("integer", 5, false, partial)).isEqualTo("letter");
  }
}
