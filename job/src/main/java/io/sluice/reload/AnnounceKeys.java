package io.sluice.reload;

import io.sluice.hbase.ExternalWriteLog;
import io.sluice.mend.SingleTable;
import io.sluice.mend.WriteAnnouncer;
import io.sluice.version.ReloadedKey;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.hadoop.hbase.client.AsyncConnection;

/** Tells the job what the folds have read of their keys, in batches. */
@SuppressWarnings("NullAway.Init") // Flink calls open first.
final class AnnounceKeys extends AbstractStreamOperator<Void>
    implements OneInputStreamOperator<byte[], Void> {
  private static final long serialVersionUID = 1L;
  private static final int BATCH_BYTES = 64 << 10;

  private final SingleTable table;
  private transient AsyncConnection connection;
  private transient WriteAnnouncer announcer;
  private transient List<ReloadedKey> keys;
  private int bytes;

  AnnounceKeys(SingleTable table) {
    this.table = table;
    setChainingStrategy(ChainingStrategy.ALWAYS);
  }

  @Override
  public void open() {
    connection = table.hbase().connect();
    announcer =
        new WriteAnnouncer(
            table.spec(), new ExternalWriteLog(connection, table.pipeline().hbase(), table.spec()));
    keys = new ArrayList<>();
  }

  @Override
  public void processElement(StreamRecord<byte[]> record) {
    keys.add(ReloadedKey.decode(record.getValue()));
    bytes += record.getValue().length;
    if (bytes >= BATCH_BYTES) {
      flush();
    }
  }

  private void flush() {
    announcer.announce(keys);
    keys.clear();
    bytes = 0;
  }

  @Override
  public void finish() {
    flush();
    announcer.awaitJob();
  }

  @Override
  public void close() throws Exception {
    try (AsyncConnection unused = connection) {
      super.close();
    }
  }
}
