package io.sluice.letters;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.Previews;
import io.sluice.SingleTables;
import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Content;
import io.sluice.change.Effect;
import io.sluice.change.Op;
import io.sluice.change.SourceRow;
import io.sluice.deadletter.StoredLetter;
import io.sluice.hbase.Layout;
import io.sluice.letters.LateChange.State;
import io.sluice.mend.Held;
import io.sluice.mend.LogOrder;
import io.sluice.mend.Mend;
import io.sluice.mend.MendRule;
import io.sluice.mend.SingleTable;
import io.sluice.mend.Trace;
import io.sluice.mend.Wanted;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Put;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Letters against one row. Times and stamps are in seconds from an hour ago. */
class LateChangeTest {
  private static final byte[] KEY = "k".getBytes(UTF_8);
  private static final String STREAM = "db/dbo.t@00000027:00000010:0003/00000027:00000010:0002/";
  private static final String SNAPSHOT = "db/dbo.t@snapshot:00000027:00000020:0001";

  private final long start = System.currentTimeMillis() - Duration.ofHours(1).toMillis();
  private final List<Cell> raw = new ArrayList<>();
  private SingleTable table;

  private void table(String keys) {
    table = SingleTables.of(Pipelines.withTable("key: [id], " + keys), 0);
  }

  private long at(int second) {
    return start + 1000L * second;
  }

  private Change change(Op op, String origin, int time, int stamp) {
    Cells.Builder cells = new Cells.Builder();
    if (op != Op.DELETE) {
      cells.put("a".getBytes(UTF_8), origin.getBytes(UTF_8));
    }
    return new Change(
        0,
        0,
        KEY,
        op,
        new Content(op == Op.DELETE ? Effect.ERASE : Effect.REPLACE, cells.build(), 0),
        new Claim(0, at(stamp), Claim.NO_VERSION, Claim.NO_OWNER, null),
        at(time),
        origin.getBytes(UTF_8),
        null);
  }

  private void land(Put put) {
    put.getFamilyCellMap().values().forEach(cells -> raw.addAll(0, cells));
  }

  private void job(Change change) {
    land(new Layout(table.spec()).put(KEY, List.of(change)));
  }

  private State replay(Change change, int storedAt, boolean givesUpKey) {
    return replay(change, storedAt, givesUpKey, "why");
  }

  private State replay(Change change, int storedAt, boolean givesUpKey, String reason) {
    MendRule rule = new MendRule(table.spec(), table.declared(), Clock.systemUTC());
    StoredLetter letter =
        new StoredLetter(
            "id", reason, LogOrder.origin(change), "", List.of("t"), change.time(), at(storedAt));
    LateChange late = new LateChange(table, rule, letter, change, givesUpKey);
    Wanted wanted = late.plan(Held.of(raw));
    if (wanted != null) {
      Mend mend = rule.decide(wanted, Held.of(raw));
      if (mend.put() != null) {
        land(mend.put());
      }
      late.done(mend.outcome());
    }
    return late.state();
  }

  @ParameterizedTest
  @CsvSource({"10, WRITTEN", "30, OUTDATED"})
  void aSnapshotAfterAStartWithoutStateIsNewerThanTheFormerStream(int commit, State expected) {
    table("from: [db/dbo.t]");
    job(change(Op.UPDATE, STREAM + 1, commit, commit));

    assertThat(replay(change(Op.SNAPSHOT, SNAPSHOT, 20, 20), 21, false)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"5, WRITTEN", "15, WRITTEN", "30, UNDECIDED"})
  void aLetterOfATopicsFormerLifeDoesNotPassANewerRowAtALowerOffset(int sent, State expected) {
    table("from: [in]");
    job(change(Op.UPDATE, "in/in/0@5", sent, sent));

    assertThat(replay(change(Op.UPDATE, "in/in/0@900", 10, 10), 20, false)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"5, OUTDATED", "-600, UNDECIDED"})
  void aRowOfATopicsFormerLifeDoesNotOutdateANewerLetterAtALowerOffset(int sent, State expected) {
    table("from: [in]");
    job(change(Op.UPDATE, "in/in/0@900", sent, sent));

    assertThat(replay(change(Op.UPDATE, "in/in/0@5", 10, 10), 20, false)).isEqualTo(expected);
  }

  @Test
  void aDeleteJustAboveALetterMayHaveComeBeforeIt() {
    table("from: [in]");
    job(change(Op.DELETE, "in/in/0@5", 10, 10).stamped(at(10) + 1));

    assertThat(replay(change(Op.INSERT, "in/in/0@6", 10, 10), 20, false)).isEqualTo(State.IN_DOUBT);
    assertThat(replay(change(Op.INSERT, "in/in/0@1", 9, 9), 20, false)).isEqualTo(State.OUTDATED);
  }

  @Test
  void aRowMayHaveBeenInsertedAgainBelowTheIntegerVersionOfItsDelete() {
    table("from: [db/dbo.t, in], version: {column: v, type: integer}");
    job(change(Op.DELETE, STREAM + 1, 10, 30));

    assertThat(replay(change(Op.INSERT, STREAM + 2, 20, 5), 21, false)).isEqualTo(State.UNDECIDED);
  }

  @Test
  void aKeyThatWasGivenUpStaysEmptyThoughItsInsertIsReplayedLater() {
    table("from: [db/dbo.t]");
    replay(change(Op.DELETE, STREAM + 2, 20, 20), 21, true);

    assertThat(replay(change(Op.UPDATE, STREAM + 1, 10, 10), 11, false)).isEqualTo(State.OUTDATED);
    assertThat(Held.of(raw).shown()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "10, 5, WRITTEN",
    "10, 15, UNDECIDED",
    "10, 25, OUTDATED",
    "30, 15, WRITTEN",
    "30, 25, UNDECIDED",
    "30, 35, OUTDATED"
  })
  void aDeleteBetweenALettersVersionAndItsCommitMayBeOnEitherSideOfIt(
      int version, int deletedAt, State expected) {
    table("from: [db/dbo.t, in], version: {column: v, type: time}");
    job(change(Op.DELETE, STREAM + 1, deletedAt, deletedAt));

    assertThat(replay(change(Op.UPDATE, STREAM + 2, 20, version), 21, false)).isEqualTo(expected);
  }

  private Change deleteOfATable(String origin, int second) {
    Change delete = change(Op.DELETE, origin, second, second);
    SourceRow source = new SourceRow(1, SourceRow.ANY_KEY, SourceRow.ANY_KEY, true, null);
    return new Change(
        0,
        0,
        KEY,
        Op.DELETE,
        delete.content(),
        delete.claim().of(source),
        delete.time(),
        delete.origin(),
        null);
  }

  @ParameterizedTest
  @CsvSource({"in/in/0@5, 5, UNDECIDED", "in/in/1@5, 5, UNDECIDED", "in/in/1@5, 15, OUTDATED"})
  void aTablesDeleteDoesNotRemoveWhatMayBeAnotherTablesRow(
      String origin, int sent, State expected) {
    table("from: [in]");
    job(change(Op.INSERT, origin, sent, sent));

    assertThat(replay(deleteOfATable("in/in/0@9", 10), 20, false)).isEqualTo(expected);
    assertThat(Trace.of(table.spec(), Held.of(raw)).exists()).isTrue();
  }

  @Test
  void aLetterThatReportsARemainingRowIsKept() {
    Previews shards =
        new Previews(
            Pipelines.withTable("from: ['in/public.t*'], key: [id]", ", format: debezium-json"));
    String message =
        "{'op':'%s','before':{'id':1},'after':{'id':1},'source':{'connector':'postgresql','db':'d','schema':'public','table':'%s','lsn':%d,'ts_ms':%d}}";
    shards.send(
        message.formatted("r", "t", 1, Previews.TIME),
        message.formatted("d", "t_1", 2, Previews.TIME + 1000));
    table("from: [in]");
    job(change(Op.INSERT, "in/in/1@5", 15, 15));

    assertThat(replay(deleteOfATable("in/in/0@9", 10), 20, false, shards.reasons().get(0)))
        .isEqualTo(State.UNDECIDED);
  }
}
