package io.sluice.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Call;
import io.sluice.Pipelines;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A replay that fails halfway loses no message of {@code publish}. */
@Tag("slow")
class ReplayPublishIT {
  private final Topic in = Topic.create("replayed", 1);
  private final Topic refusing =
      new Topic(Services.name("refusing")).make(1, Map.of("max.message.bytes", "100"));
  private final Topic out = Topic.create("replayed_out", 1);

  private String file(String steps, Topic published) {
    return """
        name: %1$s
        hbase: {zookeeper: "${HBASE_ZOOKEEPER}"}
        sources:
          in: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: [%1$s]}
        tables:
          %1$s:
            from: [in]
            key: [id]
            regions: 1
            publish: {bootstrap-servers: "${KAFKA_BOOTSTRAP}", topic: %2$s}
            %3$s
        """
        .formatted(in, published, steps);
  }

  private Call replay(Topic published) {
    return Call.sluice(
        Services.sandbox().variables(),
        "dead-letters",
        "replay",
        Pipelines.write(file("rename: {number: id}", published)),
        "--assume-no-deletes");
  }

  @Test
  void aChangeThatKafkaRefusedIsPublishedByTheNextReplay() {
    in.send("{'number':1}");
    RunningJob.start(file("", out)).catchUp().close();

    assertThat(replay(refusing).err()).contains("cannot publish");
    assertThat(replay(out).exit()).isZero();

    assertThat(HBaseRows.row(in.name(), "1")).isNotEmpty();
    assertThat(out.read()).hasSize(1);
  }
}
