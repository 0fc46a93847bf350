package io.sluice.check;

import static io.sluice.check.Setup.kafka;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.it.Services;
import io.sluice.it.ShopDatabase;
import io.sluice.it.Topic;
import io.sluice.sandbox.Loopback;
import java.io.IOException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The findings of backfills, look-ups and published topics. */
class JdbcCheckIT {
  private final ShopDatabase db = ShopDatabase.get();
  private final String name = Services.name("checked");
  private final String table =
      db.table("checked", "id INT PRIMARY KEY, v VARCHAR(9), changed TIMESTAMP");

  private String file(String source, String from, String more) {
    return Setup.file(
        name,
        "",
        List.of("db: {type: jdbc, %s%s}".formatted(db.login(), source)),
        "%s: {from: [%s], key: [id], version: {column: changed, type: time}%s}"
            .formatted(name, from, more));
  }

  private String withLookup(String query, String steps) {
    return file("", "db/" + table, ", lookup: {c: {by: id}}" + steps)
        + "lookups: {c: {%s, query: '%s'}}\n".formatted(db.login(), query.formatted(table));
  }

  @Test
  void localTimesThatAreReadAsUtc() {
    String local = LocalDateTime.now(ZoneOffset.ofHours(8)).withNano(0).format(ISO_LOCAL_DATE_TIME);
    for (int id = 1; id <= 3; id++) {
      db.run("INSERT INTO %s VALUES (%d, 'a', '%s')".formatted(table, id, local.replace('T', ' ')));
    }

    Checked.online(file("", "db/" + table, ""))
        .ends(1, "jdbc.version-ahead")
        .says("jdbc.version-ahead", "time-zone");
    Checked.online(file(", time-zone: Asia/Shanghai", "db/" + table, "")).ends(0);
  }

  @Test
  void aSplitColumnWithoutAnIndexUntilTheAdviceIsTaken() {
    String file = file(", split: {column: changed}", "db/" + table, "");

    String advice = Checked.online(file).ends(0, "jdbc.split-index").message("jdbc.split-index");
    db.run(advice.substring(advice.indexOf("CREATE INDEX"), advice.length() - 1));

    Checked.online(file).ends(0);
  }

  @Test
  void aTableThatCannotBeReadOrSplit() {
    String keyless = db.table("keyless", "id INT, changed TIMESTAMP");
    String ageless = db.table("ageless", "id INT PRIMARY KEY, change_at TIMESTAMP");

    Checked.online(file("", "db/absent, db/%s, db/%s".formatted(keyless, ageless), ""))
        .ends(1, "jdbc.table", "jdbc.unsplit", "jdbc.table")
        .says("jdbc.table", "cannot read table absent")
        .says("jdbc.table", "'changed' as its key or version");
    Checked.online(file(", split: {column: v}", "db/" + table, ""))
        .ends(1, "jdbc.table")
        .says("jdbc.table", "neither a number nor a date");
    Checked.online(file("", "'db/%s; DROP TABLE %1$s'".formatted(table), "")).ends(1, "jdbc.table");
    Checked.online(file("", "db/" + table, "")).ends(0);
  }

  @Test
  void aMissingDriverAndAServerThatIsAway() throws IOException {
    String file = file("", "db/" + table, "");
    String away = "jdbc:postgresql://127.0.0.1:" + Loopback.freePort() + "/shop";

    Checked.online(file.replaceFirst("jdbc:[^']+", "jdbc:oracle:thin:@127.0.0.1:1/shop"))
        .ends(1, "jdbc.connection")
        .says("jdbc.connection", "no JDBC driver takes jdbc:oracle", "Flink's lib/");
    Checked.online(file.replaceFirst("jdbc:[^']+", away))
        .ends(1, "jdbc.connection")
        .says("jdbc.connection", "cannot connect to " + away);
  }

  @Test
  void twoRowsWithOneKeyBesideAChangeLog() {
    String in = kafka("in", "topics: [%s], format: canal-json", Topic.create("shared", 1));
    String file = file("", "in, db/" + table, "").replace("sources:\n", "sources:\n  " + in + "\n");
    String byValue = file.replace("key: [id]", "key: [v]");
    db.run(
        "INSERT INTO %s VALUES (1, 'a', NULL), (2, NULL, NULL), (3, NULL, NULL)".formatted(table));
    Checked.online(byValue).ends(0);

    db.run("INSERT INTO %s VALUES (4, 'a', NULL)".formatted(table));

    Checked.online(byValue).ends(1, "jdbc.duplicate-key").says("jdbc.duplicate-key", "primary key");
    Checked.online(file).ends(0);
  }

  @Test
  void versionsThatAreReadInTwoZones() {
    Topic topic = Topic.create("zones", 1);
    String in = kafka("in", "topics: [%s], time-zone: Asia/Shanghai", topic);
    String file = file("", "in, db/" + table, "").replace("sources:\n", "sources:\n  " + in + "\n");

    Checked.online(file).ends(0, "jdbc.time-zone");
    Checked.online(file.replace("type: jdbc", "type: jdbc, time-zone: Asia/Shanghai")).ends(0);
  }

  @Test
  void aLookUpsQueryAndItsColumns() {
    String sound = withLookup("SELECT id + 1 AS n FROM %s WHERE id = ?", ", filter: n > 1");

    Checked.online(sound).ends(0);
    assertThat(
            Checked.offline(sound.replace("${HBASE_ZOOKEEPER}", "127.0.0.1:1"))
                .ends(0)
                .unchecked("file.steps"))
        .singleElement()
        .asString()
        .contains("look-up c");
    Checked.online(withLookup("SELECT nothing FROM %s WHERE id = ?", "")).ends(1, "jdbc.query");
    Checked.online(withLookup("SELECT v AS w FROM %s", ""))
        .ends(1, "jdbc.query")
        .says("jdbc.query", "has 0 of ?, and by has 1");
    Checked.online(withLookup("SELECT v FROM %s WHERE id = ?", ""))
        .ends(2, "file.steps")
        .says("file.steps", "gives the column 'v', which the row has already");
  }

  @Test
  void aTopicThatIsMissingAndBrokersThatAreAway() throws IOException {
    String publish =
        ", publish: {bootstrap-servers: '%s', topic: %s, properties: {request.timeout.ms: %d}}";
    String brokers = Services.sandbox().kafka().bootstrapServers();

    Checked.online(file("", "db/" + table, publish.formatted(brokers, name, 20_000)))
        .ends(0, "publish.new-topic");
    Checked.online(
            file("", "db/" + table, publish.formatted(brokers, Topic.create("out", 1), 20_000)))
        .ends(0);
    Checked.online(
            file(
                "",
                "db/" + table,
                publish.formatted("127.0.0.1:" + Loopback.freePort(), name, 500)))
        .ends(1, "publish.connection");
  }
}
