package io.sluice.deadletter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.change.DeadLetter;
import io.sluice.change.Log;
import io.sluice.change.Message;
import io.sluice.change.Origin;
import io.sluice.config.ErrorSpec;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ErrorPolicyTest {
  private static final DeadLetter LETTER =
      new DeadLetter(
          "bad",
          new Message(new Origin(Log.named("in/t/0"), "7"), 0, null, List.of(), null),
          "",
          List.of("t"));

  private Instant now = Instant.EPOCH;

  @Test
  void failAboveCountsTheLastMinuteOnly() {
    ErrorPolicy policy =
        new ErrorPolicy(
            new ErrorSpec(ErrorSpec.Action.SKIP, "letters", null, 2, null),
            table -> count -> {},
            () -> now);
    for (int second : List.of(0, 30, 60, 90, 120)) {
      now = Instant.ofEpochSecond(second);
      assertThat(policy.keeps(LETTER)).isFalse();
    }

    assertThatThrownBy(() -> policy.keeps(LETTER))
        .hasMessageContainingAll("more than 2", "in/t/0@7");
  }
}
