package io.sluice.version;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.change.CellVersion;
import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Commit;
import io.sluice.change.Content;
import io.sluice.change.Counters;
import io.sluice.change.DeadLetter;
import io.sluice.change.Effect;
import io.sluice.change.Hashes;
import io.sluice.change.Item;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Op;
import io.sluice.change.Origin;
import io.sluice.config.TableSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ExistingRowRuleTest {
  private static final String NUMBERED = "key: [id], version: {column: v, type: integer}";
  private static final ExistingRow ABSENT =
      new ExistingRow(-1, "", -1, -1, -1, Map.of(), List.of());
  private static final byte[] KEY = {1};

  private final List<Item> written = new ArrayList<>();
  private final JobAttempt attempt = JobAttempt.startingNow(false);
  private TableSpec table;
  private KeyVersions state = KeyVersions.NONE;
  private int reads;

  private void table(String keys) {
    table = Pipelines.withTable(keys).tables().get(0);
  }

  private void judge(PriorRows prior, Change change, ExistingRow row) {
    ExistingRowRule rule = new ExistingRowRule(table, Counters.NONE, attempt, prior);
    boolean needed = rule.needsRow(change, state);
    reads += needed ? 1 : 0;
    Referee referee = new Referee(table, Counters.NONE, attempt);
    state = rule.judge(change, state, needed ? row : null, referee::judge, written::add);
  }

  private void learn(
      int input, long timestamp, boolean deletes, boolean lifted, String... columns) {
    long name = Hashes.of(table.inputs().get(input).name());
    ExternalWrite write =
        new ExternalWrite(KEY, name, timestamp, deletes, lifted, false, false, List.of(columns));
    state =
        new ExternalWriteRule(0, table, Counters.NONE, attempt).learn(write, state, written::add);
  }

  private static Change change(
      int input, Op op, Effect effect, long stamp, String column, DeadLetter letter) {
    Cells cells = new Cells.Builder().put(column.getBytes(UTF_8), KEY).build();
    return new Change(
        0,
        input,
        KEY,
        op,
        new Content(effect, cells, stamp),
        new Claim(input, stamp, Claim.NO_VERSION, Claim.NO_OWNER, null),
        5000,
        (op == Op.SNAPSHOT ? "db/dbo.t@snapshot:9" : "db/dbo.t@9").getBytes(UTF_8),
        letter);
  }

  private static Change change(Op op, long stamp) {
    return change(0, op, Effect.REPLACE, stamp, "a", null);
  }

  private List<Long> stamps() {
    return written.stream().map(item -> ((Change) item).stamp()).toList();
  }

  @Test
  void aTableThatTheJobFilledIsNeverRead() {
    table("from: [db/dbo.t, in], " + NUMBERED);
    for (int version = 1; version < 50; version++) {
      judge(PriorRows.NONE, change(Op.UPDATE, 1024L * version + 513), ABSENT);
    }
    assertThat(reads).isZero();
  }

  @Test
  void aDatabasesChangesPassTheStampThatAnEarlierJobGaveTheSameVersion() {
    table("from: [db/dbo.t, in], " + NUMBERED);
    ExistingRow row =
        new ExistingRow(1540, "db/dbo.t@5", 1000, -1, -1, Map.of("a", new byte[] {2}), List.of());
    judge(new PriorRows(0, 1), change(Op.SNAPSHOT, 1537), row);
    judge(new PriorRows(0, 1), change(Op.UPDATE, 1538), row);
    assertThat(stamps()).containsExactly(1541L, 1542L);
  }

  @Test
  void aRowReturnsAtALowerVersionThanItsDeleteUnlessATopicDeletedIt() {
    table("from: [db/dbo.t, in], " + NUMBERED);
    judge(
        new PriorRows(0, 1),
        change(Op.SNAPSHOT, 1537),
        new ExistingRow(-1, "", -1, 9730, -1, Map.of(), List.of()));
    state = KeyVersions.NONE;
    judge(
        new PriorRows(0, 1),
        change(Op.SNAPSHOT, 1537),
        new ExistingRow(-1, "", -1, 9218, 9218, Map.of(), List.of()));
    assertThat(stamps()).containsExactly(9731L);
  }

  @Test
  void aChangeThatLacksAValueMergesIntoAStoredRowAndIsADeadLetterWithoutOne() {
    table("from: [in], key: [id]");
    Message message = new Message(new Origin(Log.named("in"), "1"), 0, null, List.of(), null);
    DeadLetter letter = new DeadLetter("no cell to keep", message, "", List.of("t"));
    Change partial = change(0, Op.UPDATE, Effect.MERGE, 9, "a", letter);
    judge(PriorRows.NONE, partial, ABSENT);
    judge(
        PriorRows.NONE,
        partial,
        new ExistingRow(5, "in/in/0@1", 5, -1, -1, Map.of("b", KEY), List.of()));
    assertThat(written).hasSize(2).first().isEqualTo(letter);
    assertThat(written.get(1)).isInstanceOf(Change.class);
  }

  @Test
  void aDeleteThatLooksFilledInRemovesAStoredRowThatStateHasForgotten() {
    table("from: [in], key: [code]");
    Message message = new Message(new Origin(Log.named("in"), "1"), 0, null, List.of(), null);
    DeadLetter letter = new DeadLetter("no row has the key", message, "", List.of("t"));
    Change delete = change(0, Op.DELETE, Effect.ERASE, 9, "code", letter);
    judge(PriorRows.NONE, delete, ABSENT);
    judge(
        PriorRows.NONE,
        delete,
        new ExistingRow(5, "in/in/0@1", 5, -1, -1, Map.of("code", KEY), List.of()));
    assertThat(written).hasSize(2).first().isEqualTo(letter);
    assertThat(written.get(1)).isInstanceOf(Change.class);
  }

  @Test
  void anExternalWriteThatNeverLandedMakesNoChangeStale() {
    table("from: [in], key: [id]");
    learn(0, 100, true, false);
    judge(PriorRows.NONE, change(Op.UPSERT, 50), ABSENT);
    assertThat(stamps()).containsExactly(50L);
  }

  @Test
  void aResendThatStateKnowsIsNotRaisedAboveTheStoredRow() {
    table("from: [in], key: [id]");
    judge(PriorRows.NONE, ofTopic(1), ABSENT);
    learn(0, 60, false, false, "a");
    judge(
        PriorRows.NONE,
        ofTopic(3),
        new ExistingRow(60, "in/in/0@2", 50, -1, -1, Map.of("a", new byte[] {2}), List.of()));
    assertThat(stamps()).containsExactly(50L);
  }

  /** Returns the same change of a change-log topic, at any offset. */
  private static Change ofTopic(int offset) {
    Claim claim = new Claim(0, 50, Claim.NO_VERSION, Claim.NO_OWNER, new Commit(50, new byte[0]));
    byte[] origin = ("in/in/0@" + offset).getBytes(UTF_8);
    return new Change(
        0, 0, KEY, Op.UPDATE, change(Op.UPDATE, 50).content(), claim, 50, origin, null);
  }

  @Test
  void aTiedColumnOfAnotherInputStaysThatInputsInASharedPatch() {
    table("from: [db/dbo.t, in], key: [id], mode: patch, layout: {shared: true}");
    learn(0, 100, false, false, "theirs");
    ExistingRow.Version cell =
        new ExistingRow.Version(
            new CellVersion("cf_data", "theirs", 100), "theirs", ExistingRow.Kind.VALUE);
    judge(
        PriorRows.NONE,
        change(1, Op.DELETE, Effect.CLEAR, 100, "a", null),
        new ExistingRow(100, "in/in/0@1", 5, -1, -1, Map.of("theirs", KEY), List.of(cell)));
    assertThat(((Change) written.get(0)).cells().names()).doesNotContain("theirs");
  }

  @Test
  void changesGoAboveARepairThatAMarkerHasLifted() {
    table("from: [in], key: [id]");
    learn(0, 100, false, true, "a");
    judge(
        PriorRows.NONE,
        change(Op.UPSERT, 50),
        new ExistingRow(100, "x@1", 5, -1, -1, Map.of("a", KEY), List.of()));
    assertThat(stamps()).containsExactly(101L);
  }

  @Test
  void aLaterInputsDeleteThatOvertookTheNewsOfAReplayRemovesItsColumnsThen() {
    table("from: [in, other], key: [id], mode: patch");
    judge(PriorRows.NONE, change(1, Op.DELETE, Effect.CLEAR, 200, "id", null), ABSENT);
    learn(1, 100, false, false, "id", "replayed");
    Change clear = (Change) written.get(1);
    assertThat(clear.effect()).isEqualTo(Effect.CLEAR);
    assertThat(clear.cells().names()).containsExactly("replayed");
    assertThat(clear.stamp()).isEqualTo(200);
  }

  @Test
  void aReplayedDeleteRemovesTheColumnsThatOnlyStateKnows() {
    table("from: [in], key: [id], layout: {shared: true}");
    judge(PriorRows.NONE, change(0, Op.UPSERT, Effect.MERGE, 50, "a", null), ABSENT);
    learn(0, 100, true, false);
    assertThat(((Change) written.get(1)).cells().names()).containsExactly("a");
  }
}
