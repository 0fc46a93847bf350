package io.sluice.flink;

import io.sluice.change.Change;
import io.sluice.change.Counters;
import io.sluice.change.Item;
import io.sluice.config.Pipeline;
import io.sluice.config.TableSpec;
import io.sluice.version.JobAttempt;
import io.sluice.version.KeyVersions;
import io.sluice.version.Referee;
import java.io.IOException;
import java.util.List;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.TimestampedCollector;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Runs the version rules on keyed state, and lets through the changes that win. */
@SuppressWarnings("NullAway.Init") // Flink calls open first.
public final class KeepNewest extends AbstractStreamOperator<Item>
    implements OneInputStreamOperator<Item, Item> {
  private static final long serialVersionUID = 1L;

  private final Pipeline pipeline;
  private final ByTableAndKey keys;
  private transient List<Referee> referees;
  private transient boolean restored;
  private transient RecentVersions versions;
  private transient TimestampedCollector<Item> out;

  KeepNewest(Pipeline pipeline) {
    this.pipeline = pipeline;
    this.keys = new ByTableAndKey(pipeline);
  }

  /** Keys items by table and row, and returns those that are to be written. */
  public static SingleOutputStreamOperator<Item> of(DataStream<Item> items, Pipeline pipeline) {
    KeepNewest operator = new KeepNewest(pipeline);
    return items.keyBy(operator.keys).transform("versions", ItemType.INFO, operator);
  }

  @Override
  public void initializeState(StateInitializationContext context) {
    restored = context.isRestored();
  }

  @Override
  public void open() {
    Counters counters = new MetricCounters(getMetricGroup());
    JobAttempt attempt =
        JobAttempt.startingNow(
            restored || getRuntimeContext().getTaskInfo().getAttemptNumber() > 0);
    referees =
        pipeline.tables().stream().map(table -> new Referee(table, counters, attempt)).toList();
    versions =
        new RecentVersions(
            pipeline.tables().stream().map(this::stateOf).toList(), this::setCurrentKey);
    out = new TimestampedCollector<>(output);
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
  public void processElement(StreamRecord<Item> record) throws IOException {
    if (record.getValue() instanceof Change change && !change.bypassesState()) {
      out.setTimestamp(record);
      RecentVersions.Entry entry = versions.of(change.table(), keys.getKey(change));
      versions.update(
          entry, referees.get(change.table()).judge(change, entry.versions(), out::collect));
    } else {
      output.collect(record);
    }
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpoint) throws IOException {
    versions.writeBack();
  }
}
