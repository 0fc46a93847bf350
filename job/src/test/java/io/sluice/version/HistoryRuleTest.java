package io.sluice.version;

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
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.hadoop.hbase.Cell;
import org.junit.jupiter.api.Test;

/** A snapshot's chunk that is read again after a failure. */
class HistoryRuleTest {
  private static final long PIN = 1000;
  private static final long RESTART = 9000;

  private final TableSpec table =
      Pipelines.withTable("from: [db/dbo.t], key: [id], mode: history").table("t");
  private final List<Change> written = new ArrayList<>();
  private KeyVersions state = KeyVersions.NONE;

  private void read(boolean again, Op op, long... digests) {
    Referee referee =
        new Referee(table, Counters.NONE, new JobAttempt(RESTART, again, () -> RESTART, 0));
    byte[] key = {1};
    for (long digest : digests) {
      Content content =
          new Content(Effect.APPEND, new Cells.Builder().put(key, key).build(), digest);
      Claim claim = new Claim(1, PIN, Claim.NO_VERSION, Claim.NO_OWNER, null);
      Change change = new Change(0, 0, key, op, content, claim, PIN, key, null);
      state = referee.judge(change, state, item -> written.add((Change) item));
    }
  }

  @Test
  void rowsThatShareAKeyAreWrittenOnce() {
    read(false, Op.SNAPSHOT, LongStream.range(0, 100_000).toArray());
    read(true, Op.SNAPSHOT, LongStream.range(70_000, 100_001).toArray());
    assertThat(written).hasSize(100_001);

    read(true, Op.UPDATE, 5);
    assertThat(state.inputs()).allMatch(entry -> entry.columns().isEmpty());
  }

  @Test
  void aSecondReadingHidesTheFirstUnderTheSameRowKey() {
    read(false, Op.SNAPSHOT, 1);
    state = KeyVersions.NONE;
    read(true, Op.SNAPSHOT, 2);

    Layout layout = new Layout(table);
    byte[] rowKey = layout.rowKey(written.get(0));
    assertThat(layout.rowKey(written.get(1))).isEqualTo(rowKey);
    assertThat(layout.put(rowKey, written.subList(1, 2)).getFamilyCellMap().firstEntry().getValue())
        .extracting(Cell::getTimestamp)
        .containsExactly(RESTART - 1, RESTART);
  }
}
