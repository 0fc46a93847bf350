package io.sluice.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.sluice.change.Refusal;
import io.sluice.config.Pipeline;
import io.sluice.hbase.Cluster;
import io.sluice.hbase.Lease;
import io.sluice.hbase.Tables;
import io.sluice.job.SluiceJob;
import io.sluice.local.LocalJob;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.hadoop.hbase.TableName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Only one job runs a pipeline. */
@Tag("slow")
class LeaseIT {
  private final Topic in = Topic.create("lease", 1);
  private final Topic out = Topic.create("lease_out", 1);
  private final String name = Services.name("lease");
  private final String namespace = Services.name("leases");
  private final String file =
      """
      name: %s
      hbase: {zookeeper: "${HBASE_ZOOKEEPER}", namespace: %s}
      on-error: {action: fail}
      sources:
        in: {type: kafka, bootstrap-servers: "${KAFKA_BOOTSTRAP}", topics: [%s]}
      tables:
        t:
          from: [in]
          key: [id]
          regions: 1
          publish: {bootstrap-servers: "${KAFKA_BOOTSTRAP}", topic: %s}
      """
          .formatted(name, namespace, in, out);

  @TempDir Path folder;

  @Test
  void aStartWithoutStateIsRefusedWhileTheOtherJobLivesAndARestoreDisplacesIt() throws Exception {
    in.send("{'id':1}");
    try (RunningJob first = RunningJob.start(file).catchUp()) {
      assertThatThrownBy(() -> RunningJob.start(file).close())
          .isInstanceOf(Refusal.class)
          .hasMessageContainingAll("another job is running", first.job().id().toString());
      String savepoint =
          Services.flink()
              .triggerSavepoint(
                  first.job().id(), "file://" + folder, false, SavepointFormatType.CANONICAL)
              .get();

      try (RunningJob second =
          RunningJob.start(file, Map.of("execution.state-recovery.path", savepoint))) {
        assertThat(first.awaitFailure()).contains("taken over", second.job().id().toString());
        in.send("{'id':2}");
        second.catchUp();

        assertThat(first.job().restarts()).isZero();
        assertThat(out.read()).hasSize(2);
      }
    }
    RunningJob.start(file).close();
  }

  @Test
  void aJobThatWasDisplacedWhileItWasDownEndsBeforeItPublishes() throws Exception {
    Pipeline pipeline = RunningJob.parse(file);
    Configuration settings = Configuration.fromMap(Map.of("parallelism.default", "1"));
    StreamExecutionEnvironment env = new StreamExecutionEnvironment(settings);
    SluiceJob.wire(pipeline, env, (declared, steps) -> {});
    RunningJob.start(file).catchUp().close();
    in.send("{'id':1}");

    // A failover runs the graph of the first submission again.
    try (LocalJob recovered =
        LocalJob.submit(Services.flink(), env.getStreamGraph().getJobGraph())) {
      await()
          .atMost(RunningJob.PATIENCE)
          .untilAsserted(
              () -> assertThatThrownBy(recovered::pause).hasMessageContaining("taken over"));
    }

    assertThat(out.read()).isEmpty();
  }

  @Test
  void aKilledJobsLeaseIsWaitedForAndAnOutageOfTheLeaseStopsNothing() throws Exception {
    Pipeline pipeline = RunningJob.parse(file);
    Cluster cluster = Cluster.of(pipeline.hbase());
    Tables.prepareOwn(cluster, pipeline);
    Lease killed = Lease.request(cluster, pipeline, false);
    cluster.with(connection -> killed.renew(connection, "killed").thenApply(done -> true).join());

    try (RunningJob job = RunningJob.start(file).catchUp()) {
      TableName meta = TableName.valueOf(pipeline.hbase().metaTable());
      HBaseRows.admin().disableTable(meta);
      Thread.sleep(Lease.RENEWAL.multipliedBy(3).toMillis());
      HBaseRows.admin().enableTable(meta);
      in.send("{'id':1}");
      job.catchUp();

      assertThat(job.job().restarts()).isZero();
      assertThat(out.read()).hasSize(1);
    }
  }
}
