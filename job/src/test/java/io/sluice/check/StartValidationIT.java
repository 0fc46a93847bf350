package io.sluice.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Call;
import io.sluice.Pipelines;
import io.sluice.it.HBaseRows;
import io.sluice.it.RunningJob;
import io.sluice.it.Services;
import io.sluice.it.Topic;
import java.util.List;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What {@code check} proves to give wrong rows, {@code run} refuses at a start without state. */
@Tag("slow")
class StartValidationIT {
  private final Topic topic = Topic.create("validation", 1);
  private final String table = Services.name("validation");

  private String file(String keys) {
    return Setup.file(
        table,
        "",
        List.of(Setup.kafka("in", "topics: [%s]", topic)),
        table + ": {from: [in], key: [id], regions: 1" + keys + "}");
  }

  @Test
  void runRefusesWhatCheckProvesButStillResumes() throws Exception {
    String file = file(", version: {column: v, type: integer}");
    topic.send("{'id':1,'v':1}");
    try (RunningJob job = RunningJob.startValidated(file).catchUp();
        Table open = Services.hbase().getTable(TableName.valueOf(table))) {
      job.crash();
      open.put(
          new Put(HBaseRows.scan(table, "").get(0).getRow())
              .addColumn(Bytes.toBytes("cf_data"), Bytes.toBytes("v"), Bytes.toBytes("other")));

      String proof = Checked.online(file).message("hbase.foreign-rows");
      Call run =
          Call.sluice(
              Services.sandbox().variables(), "run", Pipelines.write(file), "--until-caught-up");

      assertThat(run.exit()).isEqualTo(2);
      assertThat(run.err()).contains(proof);
      job.resume().catchUp().close();
    }
  }

  @Test
  void aSampleOfOnlyBadMessagesDoesNotRefuseTheStart() {
    topic.send("not JSON");
    Checked.online(file("")).says("kafka.unusable-sample", "cannot be written");

    try (RunningJob job = RunningJob.startValidated(file(""))) {
      topic.send("{'id':1}");
      job.catchUp();
    }

    assertThat(HBaseRows.row(table, "1")).isNotEmpty();
  }
}
