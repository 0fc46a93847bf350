package io.sluice.version;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.sluice.Pipelines;
import io.sluice.Previews;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One key whose every message has a new column. Allocated bytes stand for the work done. */
class ManyColumnsTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "from: [in], mode: patch | 8001",
        "from: [other, in], mode: patch | 8001",
        "from: [in], mode: patch, layout: {shared: true} | 8001",
        "from: [in], layout: {shared: true} | 2"
      })
  void workGrowsNoFasterThanTheInput(String keys, int columns) {
    Previews table = new Previews(Pipelines.withTable("key: [id], " + keys));

    long firstQuarter = send(table, 0, 2000);
    send(table, 2000, 6000);
    long lastQuarter = send(table, 6000, 8000);

    assertThat(lastQuarter).isLessThan(2 * firstQuarter);
    assertThat(table.rows().get("1")).hasSize(columns).containsEntry("c7999", "1");
  }

  private static long send(Previews table, int from, int to) {
    long before = THREADS.getCurrentThreadAllocatedBytes();
    for (int column = from; column < to; column++) {
      table.send("{'id':1,'c" + column + "':1}");
    }
    return THREADS.getCurrentThreadAllocatedBytes() - before;
  }
}
