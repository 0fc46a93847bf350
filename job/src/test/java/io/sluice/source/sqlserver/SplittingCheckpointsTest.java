package io.sluice.source.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Pipelines;
import io.sluice.config.Input;
import io.sluice.config.SqlServerSpec;
import io.sluice.it.SqlServer;
import io.sluice.sandbox.sqlserver.SqlServerStandIn;
import io.sluice.source.Notes;
import io.sluice.source.Reconciler;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.flink.cdc.connectors.base.source.assigner.state.HybridPendingSplitsState;
import org.apache.flink.cdc.connectors.base.source.assigner.state.PendingSplitsState;
import org.apache.flink.cdc.connectors.base.source.assigner.state.SnapshotPendingSplitsState;
import org.apache.flink.cdc.connectors.base.source.meta.split.SourceSplitBase;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Checkpoints of the enumerator, taken while its other thread cuts a table into chunks. */
class SplittingCheckpointsTest {
  private static final int ROWS = 200;

  private static final Notes NO_NOTES =
      new Notes() {
        @Override
        public Optional<String> read(String name) {
          return Optional.empty();
        }

        @Override
        public void write(String name, String text) {}
      };

  @Test
  @Timeout(120)
  void eachHoldsExactlyTheChunksThatTheSplitterHasPassed() throws Exception {
    try (SqlServerStandIn server = SqlServerStandIn.start();
        SqlServer db = SqlServer.connect(server)) {
      String table = db.capturedTable("cut", "id varchar(9) PRIMARY KEY");
      db.fill(table, ROWS, "'k%d'"::formatted);
      TableSource source = source(db, table);
      SimpleVersionedSerializer<PendingSplitsState> serializer =
          source.getEnumeratorCheckpointSerializer();

      try (SplitEnumerator<SourceSplitBase, PendingSplitsState> enumerator =
          source.createEnumerator(new MockSplitEnumeratorContext<>(1))) {
        enumerator.start();
        SnapshotPendingSplitsState saved;
        long checkpoint = 0;
        do {
          PendingSplitsState state = enumerator.snapshotState(++checkpoint);
          // Flink serializes the state a moment after it takes it.
          Thread.sleep(1);
          PinnedState read =
              (PinnedState)
                  serializer.deserialize(serializer.getVersion(), serializer.serialize(state));
          saved = ((HybridPendingSplitsState) read.splits()).getSnapshotPendingSplits();
          assertThat(saved.getRemainingSplits()).hasSize(chunksPassed(saved));
        } while (!saved.getRemainingTables().isEmpty());
        assertThat(checkpoint).isGreaterThan(10);
      }
    }
  }

  private static int chunksPassed(SnapshotPendingSplitsState state) {
    if (state.getRemainingTables().isEmpty()) {
      return ROWS;
    }
    return Objects.requireNonNullElse(state.getChunkSplitterState().getNextChunkId(), 0);
  }

  private static TableSource source(SqlServer db, String table) throws SQLException {
    Input input =
        Pipelines.parse(
                SqlServer.pipeline(db.source("snapshot", "{chunk-rows: 1}"), table),
                Map.of("HBASE_ZOOKEEPER", "localhost:2181"))
            .inputs()
            .get(0);
    SqlServerSpec spec = (SqlServerSpec) input.source();
    try (Database database = new Database(spec)) {
      TableShape shape = new Catalog(database, input.feed()).describe(input.table());
      return TableSource.of(spec, shape, new KeptCells(List.of()), NO_NOTES, noReconciler(), null);
    }
  }

  private static Reconciler noReconciler() {
    return (Reconciler)
        Proxy.newProxyInstance(
            Reconciler.class.getClassLoader(),
            new Class<?>[] {Reconciler.class},
            (proxy, method, arguments) -> null);
  }
}
