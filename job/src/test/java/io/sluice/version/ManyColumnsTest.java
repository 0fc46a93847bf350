package io.sluice.version;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.sluice.Pipelines;
import io.sluice.Previews;
import io.sluice.change.Change;
import io.sluice.change.Counters;
import io.sluice.change.Event;
import io.sluice.change.Log;
import io.sluice.change.Op;
import io.sluice.change.Origin;
import io.sluice.change.Row;
import io.sluice.config.Pipeline;
import io.sluice.steps.StepPlans;
import io.sluice.transform.Router;
import io.sluice.transform.Routes;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One key whose every message has a new column. Allocated bytes stand for the work done. */
class ManyColumnsTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private static final Origin ORIGIN = new Origin(Log.ofPartition("in", "t", 0), "0");

  private final List<Change> written = new ArrayList<>();
  private KeyVersions state = KeyVersions.NONE;
  private Router router;
  private Referee referee;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "from: [in], mode: patch",
        "from: [other, in], mode: patch",
        "from: [in], mode: patch, layout: {shared: true}",
        "from: [in], layout: {shared: true}"
      })
  void workGrowsNoFasterThanTheInput(String keys) {
    Pipeline pipeline = Pipelines.withTable("key: [id], " + keys);
    router =
        new Routes(pipeline, "in", Map.of(), StepPlans.compile(pipeline, Map.of()))
            .open(Counters.NONE);
    referee = new Referee(pipeline.table("t"), Counters.NONE);

    long firstQuarter = send(0, 2000);
    send(2000, 6000);
    long lastQuarter = send(6000, 8000);

    assertThat(lastQuarter).isLessThan(2 * firstQuarter);
    assertThat(written).hasSize(8000);
    assertThat(written.get(7999).cells().onlyValues().names()).containsExactly("id", "c7999");
  }

  @Test
  void aPatchEndsWithAllColumnsAndASharedRowWithTheLast() {
    Previews patch = new Previews("key: [id], mode: patch");
    Previews shared = new Previews("key: [id], layout: {shared: true}");
    for (int column = 0; column < 8000; column++) {
      patch.send("{'id':1,'c" + column + "':1}");
      shared.send("{'id':1,'c" + column + "':1}");
    }

    assertThat(patch.rows().get("1")).hasSize(8001);
    assertThat(shared.rows().get("1")).containsOnlyKeys("id", "c7999");
  }

  /** It passes by the JSON parser, whose table of names depends on the tests that came before. */
  private long send(int from, int to) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    for (int column = from; column < to; column++) {
      Row row = new Row(2).add("id", "1").add("c" + column, "1");
      router.accept(
          new Event(Op.UPSERT, row, null, List.of(), ORIGIN, "", Previews.TIME + column, null),
          item -> state = referee.judge((Change) item, state, won -> written.add((Change) won)));
    }
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }
}
