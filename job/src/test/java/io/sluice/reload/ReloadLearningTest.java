package io.sluice.reload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.Previews;
import io.sluice.SingleTables;
import io.sluice.change.Change;
import io.sluice.change.Counters;
import io.sluice.change.DeadLetter;
import io.sluice.change.Item;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Origin;
import io.sluice.format.Intake;
import io.sluice.hbase.Layout;
import io.sluice.mend.Held;
import io.sluice.mend.Mend;
import io.sluice.mend.MendRule;
import io.sluice.mend.SingleTable;
import io.sluice.mend.Wanted;
import io.sluice.version.ExternalWriteRule;
import io.sluice.version.JobAttempt;
import io.sluice.version.KeyVersions;
import io.sluice.version.ReloadedKey;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.hbase.Cell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the job's state learns of one key from a reload, and what the reload then writes. */
class ReloadLearningTest {
  private static final Log LOG = Log.ofPartition("in", "t", 0);
  private static final String SHARDS = "from: ['in/shop.orders_*'], key: [id]";
  private static final String HIDDEN_PRIMARY_KEY =
      "from: [in/shop.users], key: [id], exclude: [phone]";

  private final List<Change> topic = new ArrayList<>();
  private final List<Cell> row = new ArrayList<>();
  private Log log = LOG;
  private SingleTable table;
  private KeyVersions state = KeyVersions.NONE;

  private void table(String keys, String format) {
    table = SingleTables.of(Pipelines.withTable(keys, ", format: " + format), 0);
  }

  /** Adds a message to the topic. All have the same record time. */
  private Change send(String json) {
    Origin origin = new Origin(log, Integer.toString(topic.size()));
    byte[] value = json.replace('\'', '"').getBytes(UTF_8);
    new Intake(table.topics().get(0), table.router("in"))
        .accept(
            new Message(origin, Previews.TIME, null, List.of(), value),
            item -> topic.add((Change) item));
    return topic.get(topic.size() - 1);
  }

  private Change send(String type, String shard, int second) {
    return send(
        "{'type':'%s','database':'shop','table':'%s','es':%d,'pkNames':['id'],'data':[{'id':'1','s':'value of %2$s'}]}"
            .formatted(type, shard, Previews.TIME + 1000L * second));
  }

  private List<Item> job(Change change) {
    List<Item> items = new ArrayList<>();
    state = table.referee().judge(change, state, items::add);
    return items;
  }

  private void write(Change change) {
    new Layout(table.spec())
        .put(change.rowKey(), List.of(change))
        .getFamilyCellMap()
        .values()
        .forEach(row::addAll);
  }

  private Fold fold(long committed) {
    Fold fold = Fold.of(table, new Reach(0, false, Map.of(LOG.id(), committed))).get();
    fold.found(Found.of(table.spec(), topic.get(0).rowKey(), Held.of(row)));
    topic.forEach(fold::add);
    return fold;
  }

  private List<Change> writes() {
    List<Change> writes = new ArrayList<>();
    fold(0).end(writes::add, figure -> {});
    return writes;
  }

  private ExternalWriteRule rule() {
    return new ExternalWriteRule(0, table.spec(), Counters.NONE, JobAttempt.startingNow(false));
  }

  private void learn(long committed) {
    state =
        rule()
            .learn(
                ReloadedKey.decode(fold(committed).forJob(true, table.hidesColumns()).encode()),
                state);
  }

  private Mend mend(Change change) {
    return new MendRule(table.spec(), table.declared(), Clock.systemUTC())
        .decide(new Wanted(change, Wanted.Basis.AGAIN), Held.of(row));
  }

  @Test
  void aDeleteThatUncoversARowWhichOnlyTheReloadHasReadIsADeadLetter() {
    table(SHARDS, "canal-json");
    send("INSERT", "orders_0", 0);
    learn(1);
    job(send("INSERT", "orders_1", 1));

    assertThat(job(send("DELETE", "orders_1", 2)))
        .filteredOn(DeadLetter.class::isInstance)
        .singleElement()
        .matches(letter -> ((DeadLetter) letter).reason().contains("another database row"));
  }

  @Test
  void soIsOneWhoseRowHadTheStampOfTheReloadedRow() {
    deleteOfATiedRowIsADeadLetter(SHARDS);
  }

  @Test
  void soIsSuchADeleteInAPatch() {
    deleteOfATiedRowIsADeadLetter(SHARDS + ", mode: patch");
  }

  private void deleteOfATiedRowIsADeadLetter(String keys) {
    table(keys, "canal-json");
    send("INSERT", "orders_0", 0);
    learn(1);
    log = Log.ofPartition("in", "t", 1);
    job(send("INSERT", "orders_1", 0));

    assertThat(job(send("DELETE", "orders_1", 2))).hasAtLeastOneElementOfType(DeadLetter.class);
  }

  @Test
  void theJobLearnsNoValuesAndNothingThatItHasYetToRead() {
    table(SHARDS, "canal-json");
    send("INSERT", "orders_0", 0);
    send("INSERT", "orders_1", 1);

    assertThat(fold(0).forJob(false, table.hidesColumns())).isNull();
    assertThat(fold(1).forJob(false, table.hidesColumns()).entries()).hasSize(1);
    assertThat(new String(fold(2).forJob(false, table.hidesColumns()).encode(), UTF_8))
        .doesNotContain("value of");
  }

  @Test
  void aMessageThatTiesWithAReloadedDeleteGoesAboveIt() {
    table("from: [in], key: [id]", "json");
    send("{'id':1,'a':1}");
    send("{'id':1,'__deleted':true}");
    long deletedAt = writes().get(0).stamp();
    learn(2);

    assertThat(((Change) job(send("{'id':1,'a':2}")).get(0)).stamp()).isGreaterThan(deletedAt);
  }

  @Test
  void aJobFromAnOlderSavepointDoesNotWriteOldMessagesAboveTheReload() {
    table("from: [in], key: [id]", "json");
    Change first = send("{'id':1,'a':1}");
    send("{'id':1,'__deleted':true}");
    learn(2);

    assertThat(((Change) job(first).get(0)).stamp()).isEqualTo(first.stamp());
  }

  @Test
  void aReloadsDeleteOfOneDatabaseRowDoesNotEndTheOther() {
    table(SHARDS, "canal-json");
    job(send("INSERT", "orders_0", 0));
    job(send("INSERT", "orders_1", 1));
    Change delete = send("DELETE", "orders_1", 2);
    state = rule().learn(mend(delete).write(), state, item -> {});

    assertThat(job(delete)).singleElement().matches(item -> !((Change) item).isDelete());
  }

  @Test
  void aPatchGetsBackTheRowThatTheJobRemovedWithAnother() {
    table(SHARDS + ", mode: patch", "canal-json");
    send("INSERT", "orders_0", 0);
    send("INSERT", "orders_1", 1);
    Change delete = send("DELETE", "orders_1", 2);
    write(delete);

    assertThat(writes()).singleElement().matches(write -> write.stamp() > delete.stamp());
  }

  @Test
  void aNullOfAPatchGetsItsMarkerThoughTheCellIsAbsent() {
    table("from: [in], key: [id], mode: patch, version: {column: v, type: integer}", "json");
    send("{'id':1,'v':2,'a':null}");
    write(send("{'id':1,'v':3}"));

    assertThat(writes())
        .map(write -> mend(write).outcome())
        .containsExactly(Mend.Outcome.SAME, Mend.Outcome.WRITE);
  }

  private Change sendPhone(String type, String phone, int second) {
    return send(
        "{'type':'%s','database':'shop','table':'users','es':%d,'pkNames':['phone'],'data':[{'id':'1','phone':'%s'}]}"
            .formatted(type, Previews.TIME + 1000L * second, phone));
  }

  @Test
  void whatTheJobIsToldDoesNotDependOnAHiddenPrimaryKey() {
    table(HIDDEN_PRIMARY_KEY, "canal-json");
    sendPhone("INSERT", "13800001111", 0);
    byte[] first = fold(1).forJob(false, table.hidesColumns()).encode();
    topic.clear();
    sendPhone("INSERT", "13900002222", 0);

    assertThat(fold(1).forJob(false, table.hidesColumns()).encode()).isEqualTo(first);
  }

  @Test
  void theJobStillTellsRowsWithHiddenPrimaryKeysApart() {
    table(HIDDEN_PRIMARY_KEY, "canal-json");
    sendPhone("INSERT", "13800001111", 0);
    learn(1);
    job(sendPhone("INSERT", "13900002222", 1));

    assertThat(job(sendPhone("DELETE", "13900002222", 2)))
        .hasAtLeastOneElementOfType(DeadLetter.class);
    assertThat(job(sendPhone("DELETE", "13800001111", 3)))
        .singleElement()
        .matches(item -> ((Change) item).isDelete());
  }

  @Test
  void aMessageDoesNotReplaceALaterOneThatTheJobHasWrittenAtItsStamp() {
    table("from: [in], key: [id]", "json");
    Change read = send("{'id':1,'a':1}");
    write(send("{'id':1,'a':2}"));
    List<Figure> figures = new ArrayList<>();

    assertThat(new Again(table, false, read, Set.of(""), figures::add).plan(Held.of(row))).isNull();
    assertThat(figures).containsExactly(Figure.LEFT);
  }

  @Test
  void tiedMessagesDoNotPassTheCapturedRowOfTheirVersion() {
    table("from: [in, db/dbo.t], key: [id], version: {column: v, type: time}", "json");
    for (int tie = 0; tie < 4; tie++) {
      send("{'id':1,'v':%d,'a':%d}".formatted(Previews.TIME, tie));
    }
    Change first = topic.get(0);
    write(
        new Change(
            0,
            1,
            first.rowKey(),
            first.op(),
            first.content(),
            first.claim().at(Previews.TIME + 1),
            first.time(),
            "db/dbo.t@snapshot:0".getBytes(UTF_8),
            null));
    List<Figure> figures = new ArrayList<>();

    assertThat(
            new Again(table, false, writes().get(0), Set.of(""), figures::add).plan(Held.of(row)))
        .isNull();
    assertThat(figures).containsExactly(Figure.OUTDATED);
  }

  private List<Item> deleteWithoutItsColumnsAfterAReload(String keys) {
    table("from: [in/shop.users], key: [id], filter: \"s = 'on'\", " + keys, "canal-json");
    String message =
        "{'type':'%s','database':'shop','table':'users','es':%d,'pkNames':['phone'],'data':[{'id':'1','phone':'13800001111','s':'%s'}]}";
    send(message.formatted("INSERT", Previews.TIME, "on"));
    learn(1);
    return job(send(message.formatted("DELETE", Previews.TIME + 1000, "")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"exclude: [s]", "compute: {id: MD5(phone)}, exclude: [phone]"})
  void aDeleteWithBlankColumnsRemovesAReloadedRow(String keys) {
    assertThat(deleteWithoutItsColumnsAfterAReload(keys))
        .singleElement()
        .matches(item -> ((Change) item).isDelete());
  }

  @Test
  void suchADeleteIsADeadLetterIfItMayBeAnotherRows() {
    assertThat(deleteWithoutItsColumnsAfterAReload("exclude: [phone]"))
        .singleElement()
        .isInstanceOf(DeadLetter.class);
  }
}
