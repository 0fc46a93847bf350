package io.sluice.benchmarks.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class CounterCheckTest {
  @Test
  void countersAddUpOnlyIfEachChangeHasOneOutcome() {
    assertThat(CounterCheck.addUp(Map.of("received", 5L, "written", 3L, "stale", 2L))).isTrue();
    assertThat(CounterCheck.addUp(Map.of("received", 5L, "written", 4L))).isFalse();
    assertThat(CounterCheck.addUp(Map.of("received", 5L, "written", 5L, "stale", 1L))).isFalse();
    assertThat(CounterCheck.addUp(Map.of())).as("no metrics were found").isFalse();
  }
}
