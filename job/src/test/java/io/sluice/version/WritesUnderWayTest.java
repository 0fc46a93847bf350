package io.sluice.version;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.change.CellVersion;
import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Content;
import io.sluice.change.Counters;
import io.sluice.change.Effect;
import io.sluice.change.Op;
import io.sluice.config.TableSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** After a start without state the job reads rows, which may lack the writes that are under way. */
class WritesUnderWayTest {
  private static final long TIME = 1_700_000_000_000L;

  private final TableSpec table =
      Pipelines.withTable("from: [in], key: [id], mode: patch, version: {column: v, type: time}")
          .table("t");
  private final JobAttempt attempt = JobAttempt.startingNow(true);
  private final List<Long> stamps = new ArrayList<>();
  private KeyVersions state = KeyVersions.NONE;

  private void send(int offset, long version, ExistingRow row) {
    byte[] key = {1};
    Cells cells = new Cells.Builder().put("a".getBytes(UTF_8), new byte[] {(byte) offset}).build();
    long nanos = TimeUnit.MILLISECONDS.toNanos(version);
    Change change =
        new Change(
            0,
            0,
            key,
            Op.UPSERT,
            new Content(Effect.MERGE, cells, offset),
            new Claim(0, version, nanos, Claim.NO_OWNER, null),
            TIME,
            ("in/in/0@" + offset).getBytes(UTF_8),
            null);
    ExistingRowRule rule =
        new ExistingRowRule(table, Counters.NONE, attempt, new PriorRows(0, TIME));
    state =
        rule.judge(
            change,
            state,
            rule.needsRow(change, state) ? row : null,
            new Referee(table, Counters.NONE, attempt)::judge,
            item -> stamps.add(((Change) item).stamp() - TIME));
  }

  @Test
  void aDeleteThatWasRaisedTakesTheSameTimestampAfterACrash() {
    byte[] key = {1};
    Change delete =
        new Change(
            0,
            0,
            key,
            Op.DELETE,
            new Content(Effect.ERASE, Cells.NONE, 0),
            new Claim(0, TIME, Claim.NO_VERSION, Claim.NO_OWNER, null),
            TIME,
            "in/in/0@7".getBytes(UTF_8),
            null);
    CellVersion marker =
        RaisedDeletes.recorded(delete.stamped(TIME + 2), "cf_data").content().foreign().get(0);
    List<ExistingRow.Version> versions =
        List.of(new ExistingRow.Version(marker, "", ExistingRow.Kind.VERSION_MARKER));
    ExistingRow deleted = new ExistingRow(-1, "", -1, TIME + 2, -1, Map.of(), versions);

    assertThat(RaisedDeletes.asRecorded(delete, deleted, state).stamp()).isEqualTo(TIME + 2);
  }

  @Test
  void aLateMessageIsNotRaisedOverANewerOneThatTheRowDoesNotShowYet() {
    Map<String, byte[]> values = Map.of("v", Long.toString(TIME).getBytes(UTF_8));
    ExistingRow row = new ExistingRow(TIME, "in/in/0@1", TIME, -1, -1, values, List.of());

    send(2, TIME, row);
    send(3, TIME + 1, row);
    send(4, TIME, row);

    assertThat(stamps).containsExactly(1L, 2L, 0L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"latest", "patch"})
  void tiesAfterATombstoneGetTheSameStampsOnAReplay(String mode) {
    Map<String, byte[]> values = Map.of("v", "1".getBytes(UTF_8));

    assertThat(
            stampOfTheTieAfterATombstone(
                mode, new ExistingRow(1025, "in/in/0@0", TIME, -1, -1, values, List.of())))
        .isEqualTo(1027);
    assertThat(
            stampOfTheTieAfterATombstone(
                mode, new ExistingRow(1027, "in/in/0@2", TIME, 1026, -1, values, List.of())))
        .isEqualTo(1027);
  }

  /** Judges a message, a tombstone and a message of the first one's version. */
  private long stampOfTheTieAfterATombstone(String mode, ExistingRow stored) {
    TableSpec numbered =
        Pipelines.withTable(
                "from: [in], key: [id], version: {column: v, type: integer}, mode: " + mode)
            .table("t");
    ExistingRowRule rule =
        new ExistingRowRule(numbered, Counters.NONE, attempt, new PriorRows(0, 0));
    Referee referee = new Referee(numbered, Counters.NONE, attempt);
    KeyVersions known = KeyVersions.NONE;
    for (int offset = 0; offset < 3; offset++) {
      boolean tombstone = offset == 1;
      Change change =
          new Change(
              0,
              0,
              new byte[] {1},
              tombstone ? Op.DELETE : Op.UPSERT,
              new Content(tombstone ? Effect.ERASE : Effect.MERGE, Cells.NONE, offset),
              new Claim(
                  0,
                  tombstone ? Claim.FOLLOWS_LOG : 1025,
                  tombstone ? Claim.NO_VERSION : 1,
                  Claim.NO_OWNER,
                  null),
              TIME,
              ("in/in/0@" + offset).getBytes(UTF_8),
              null);
      known =
          rule.judge(
              change,
              known,
              rule.needsRow(change, known) ? stored : null,
              referee::judge,
              item -> {});
    }
    return known.winner().stamp();
  }
}
