package io.sluice.flink;

import io.sluice.change.Change;
import io.sluice.change.Counters;
import io.sluice.change.Item;
import io.sluice.change.Truncation;
import io.sluice.config.Pipeline;
import io.sluice.config.TableSpec;
import io.sluice.version.JobAttempt;
import io.sluice.version.KeyVersions;
import io.sluice.version.Referee;
import io.sluice.version.TruncationRule;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.TimestampedCollector;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.jspecify.annotations.Nullable;

/** Runs the version rules on keyed state, and lets through the changes that win. */
@SuppressWarnings("NullAway.Init") // Flink calls open first.
public final class KeepNewest extends AbstractStreamOperator<Item>
    implements OneInputStreamOperator<Item, Item> {
  private static final long serialVersionUID = 1L;

  private final Pipeline pipeline;
  private final ByTableAndKey keys;
  private final StoredKeys stored;
  private transient List<TruncationRule> referees;
  private transient TruncationSweeps sweeps;
  private transient @Nullable ListState<byte[]> truncations;
  private transient boolean restored;
  private transient RecentVersions versions;
  private transient TimestampedCollector<Item> out;

  KeepNewest(Pipeline pipeline) {
    this(pipeline, StoredKeys.NONE);
  }

  private KeepNewest(Pipeline pipeline, StoredKeys stored) {
    this.stored = stored;
    this.pipeline = pipeline;
    this.keys = new ByTableAndKey(pipeline);
  }

  /** Keys items by table and row, and returns those that are to be written. */
  public static SingleOutputStreamOperator<Item> of(
      DataStream<Item> items, Pipeline pipeline, StoredKeys stored) {
    KeepNewest operator = new KeepNewest(pipeline, stored);
    return items.keyBy(operator.keys).transform("versions", ItemType.INFO, operator);
  }

  @Override
  public void initializeState(StateInitializationContext context) throws Exception {
    restored = context.isRestored();
    if (pipeline.tables().stream().anyMatch(TableSpec::deletesOnTruncate)) {
      truncations =
          context
              .getOperatorStateStore()
              .getUnionListState(
                  new ListStateDescriptor<>("truncations", BytePrimitiveArraySerializer.INSTANCE));
    }
  }

  @Override
  public void open() throws Exception {
    Counters counters = new MetricCounters(getMetricGroup());
    JobAttempt attempt =
        JobAttempt.startingNow(
            restored || getRuntimeContext().getTaskInfo().getAttemptNumber() > 0);
    referees =
        TruncationRule.ofAll(pipeline, table -> new Referee(table, counters, attempt), counters);
    versions =
        new RecentVersions(
            pipeline.tables().stream().map(this::stateOf).toList(), this::setCurrentKey);
    out = new TimestampedCollector<>(output);
    sweeps =
        new TruncationSweeps(
            pipeline, referees, getKeyedStateBackend(), versions, stored, out::collect);
    if (truncations != null) {
      sweeps.restore(truncations.get());
    }
  }

  /** Returns the name under which a table's versions are saved. */
  public static String stateName(TableSpec table) {
    return "versions:" + table.hbaseName();
  }

  /** A TTL belongs to a state, so each table has its own. */
  private ValueState<KeyVersions> stateOf(TableSpec table) {
    ValueStateDescriptor<KeyVersions> state =
        new ValueStateDescriptor<>(stateName(table), new KeyVersionsSerializer());
    state.enableTimeToLive(StateTtlConfig.newBuilder(table.remember()).build());
    return getRuntimeContext().getState(state);
  }

  /** The key is set only when the state is read or written. */
  @Override
  public void setKeyContextElement1(StreamRecord record) {}

  @Override
  public void processElement(StreamRecord<Item> record) throws Exception {
    if (record.getValue() instanceof Change change && !change.bypassesState()) {
      out.setTimestamp(record);
      RecentVersions.Entry entry = versions.of(change.table(), keys.getKey(change));
      versions.update(
          entry, referees.get(change.table()).judge(change, entry.versions(), out::collect));
      sweeps.noteChange();
    } else if (record.getValue() instanceof Truncation truncation) {
      sweeps.accept(truncation);
    } else {
      output.collect(record);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws IOException {
    sweeps.settle();
    versions.writeBack();
  }

  @Override
  public void snapshotState(StateSnapshotContext context) throws Exception {
    if (truncations != null) {
      truncations.update(sweeps.snapshot());
    }
  }
}
