package io.sluice.version;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Content;
import io.sluice.change.Counters;
import io.sluice.change.Effect;
import io.sluice.change.Op;
import io.sluice.config.TableSpec;
import io.sluice.hbase.Layout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.Cell;
import org.junit.jupiter.api.Test;

/** Which writes of a busy key carry delete markers. */
class MarkerPolicyTest {
  private TableSpec table = Pipelines.withTable("from: [in], key: [id]").table("t");
  private long now;
  private Op op = Op.UPSERT;
  private Referee referee = restart(false);
  private KeyVersions state = KeyVersions.NONE;

  private Referee restart(boolean followsAnother) {
    return new Referee(
        table,
        Counters.NONE,
        new JobAttempt(++now, followsAnother, () -> now, JobAttempt.MARKED_WRITES));
  }

  /**
   * Judges a message of those columns, a null one after a minus, and returns its markers' stamps.
   */
  private List<Long> markers(long log, long stamp, String... columns) {
    Cells.Builder builder = new Cells.Builder();
    for (String column : columns) {
      if (column.startsWith("-")) {
        builder.mark(column.substring(1).getBytes(UTF_8), Cells.REMOVED);
      } else {
        builder.put(column.getBytes(UTF_8), new byte[1]);
      }
    }
    Effect effect = table.mode() == TableSpec.Mode.PATCH ? Effect.MERGE : Effect.REPLACE;
    byte[] key = {1};
    Claim claim = new Claim(log, stamp, Claim.NO_VERSION, Claim.NO_OWNER, null);
    Content content = new Content(effect, builder.build(), stamp);
    List<Change> written = new ArrayList<>();
    state =
        referee.judge(
            new Change(0, 0, key, op, content, claim, stamp, key, null),
            state,
            item -> written.add((Change) item));
    return written.stream()
        .flatMap(it -> new Layout(table).put(key, List.of(it)).getFamilyCellMap().values().stream())
        .flatMap(List::stream)
        .filter(cell -> cell.getType() != Cell.Type.Put)
        .map(Cell::getTimestamp)
        .toList();
  }

  private long busy(long writes, String... columns) {
    return LongStream.rangeClosed(1, writes).map(at -> markers(0, at, columns).size()).sum();
  }

  @Test
  void aHundredThousandWritesLeaveSeventeenMarkers() {
    assertThat(busy(100_000, "a", "b")).isEqualTo(17);
  }

  @Test
  void soDoAsManyOfOneMillisecond() {
    assertThat(LongStream.range(0, 100_000).map(n -> markers(0, 1, "a").size()).sum())
        .isEqualTo(17);
  }

  @Test
  void aWriteHasOneAgainWithOtherColumnsAfterARestartAndOnANewDay() {
    busy(50, "a", "b");
    assertThat(markers(0, 51, "b", "a")).isEmpty();
    assertThat(markers(0, 52, "a")).containsExactly(51L);
    assertThat(markers(0, 53, "a")).isEmpty();

    referee = restart(true);
    assertThat(markers(0, 54, "a")).containsExactly(53L);
    assertThat(markers(0, 55, "a")).isEmpty();

    now += Duration.ofDays(1).toMillis();
    assertThat(markers(0, 56, "a")).containsExactly(55L);
  }

  @Test
  void aColumnThatComesAndGoesIsMarkedAloneOnceItIsKnown() {
    busy(50, "a", "b");
    assertThat(markers(0, 51, "a")).as("the row's").containsExactly(50L);

    assertThat(markers(0, 52, "a", "b", "c")).isEmpty();
    assertThat(markers(0, 53, "a", "c")).as("the column's").containsExactly(53L);
    assertThat(markers(0, 54, "a", "c")).isEmpty();
    assertThat(markers(0, 55, "b")).containsExactly(55L, 55L);
  }

  @Test
  void everNewColumnsGetOneMarkerForTheRowEach() {
    LongStream.rangeClosed(1, 2000).forEach(at -> markers(0, at, "a" + at, "b" + at));

    assertThat(markers(0, 2001, "c")).containsExactly(2000L);
    assertThat(state.markers().names()).hasSizeLessThan(1010);
  }

  @Test
  void aLoserThatMayHaveLandedBeforeACrashIsHidden() {
    now = -Duration.ofHours(1).toMillis();
    referee = restart(true);
    busy(50, "a");

    assertThat(markers(1, 40, "a")).isEmpty();
    assertThat(markers(1, 45, "a", "b")).containsExactly(49L);
    assertThat(markers(1, 46, "a", "b")).isEmpty();
  }

  @Test
  void whileTwoLogsAreReadAgainNoMarkerIsLeftOut() {
    referee = restart(true);
    busy(50, "a");

    assertThat(markers(1, 40, "a")).as("the one that the row went without").containsExactly(49L);
    assertThat(markers(0, 51, "a")).containsExactly(50L);
    assertThat(markers(0, Duration.ofHours(1).toMillis(), "a")).isEmpty();
  }

  @Test
  void aPatchAddsTheMarkersThatItLeftOutOnceAnotherLogIsReadAgain() {
    table = Pipelines.withTable("from: [in], key: [id], mode: patch").table("t");
    referee = restart(true);
    busy(50, "a", "-phone");

    assertThat(markers(1, 40, "b")).containsExactly(50L);
    assertThat(markers(1, 41, "b")).isEmpty();
  }

  @Test
  void theWriteAfterASnapshotsSecondReadingHidesTheFirst() {
    referee = restart(true);
    busy(50, "a");
    op = Op.SNAPSHOT;
    markers(0, 51, "a");
    op = Op.UPDATE;

    assertThat(markers(0, 60, "a")).containsExactly(59L);
  }

  @Test
  void aReplayedWriteDoesNotHideACellThatANewerChangeHasKept() {
    table = Pipelines.withTable("from: [in], key: [id]", ", format: debezium-json").table("t");
    referee = restart(true);
    busy(50, "a");
    state = new MarkerPolicy(table, JobAttempt.startingNow(true)).markingUntil(state, 90);

    assertThat(markers(0, 60, "a")).containsExactly(59L);
  }

  @Test
  void aRowThatALoserHasWrittenAgainBringsNoRemovedColumnBack() {
    table = Pipelines.withTable("from: [in], key: [id], mode: patch").table("t");
    referee = restart(false);
    busy(50, "a", "-phone");
    byte[] key = {1};
    Cells cells = new Cells.Builder().put("phone".getBytes(UTF_8), key).build();
    Claim claim = new Claim(1, 40, Claim.NO_VERSION, Claim.NO_OWNER, null);
    Change row =
        new Change(0, 0, key, op, new Content(Effect.MERGE, cells, 1), claim, 40, key, null);
    JobAttempt attempt = new JobAttempt(now, false, () -> now, JobAttempt.MARKED_WRITES);

    Verdict verdict =
        new MarkerPolicy(table, attempt)
            .apply(
                row, state, new Verdict(Verdict.Kind.STALE, row, false, state, List.of(row), null));

    assertThat(verdict.rewrites()).isEmpty();
    assertThat(verdict.change().cells().onlyValues().count()).isZero();
  }

  @Test
  void aNullOfAPatchIsMarkedOnceAndStillKeepsALateValueOut() {
    table = Pipelines.withTable("from: [in], key: [id], mode: patch").table("t");
    referee = restart(false);

    assertThat(busy(1000, "a", "-phone")).isEqualTo(17);
    assertThat(markers(1, 900, "phone")).containsExactly(900L);
    assertThat(markers(0, 1001, "phone")).isEmpty();
    assertThat(markers(2, 950, "-phone")).containsExactly(950L);
    assertThat(markers(0, 1002, "-phone")).containsExactly(1002L);
  }
}
