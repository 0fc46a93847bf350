package io.sluice.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Pipelines;
import io.sluice.config.ConfigException;
import io.sluice.config.KafkaSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class GapsTest {
  private static final String ID = "AbCdEfGh-_0123456789zz";
  private static final String OTHER_ID = "zzCdEfGh-_0123456789zz";
  private static final TopicPartition PARTITION = new TopicPartition("shop.orders-1", 3);

  private final List<Gap> stops = new ArrayList<>();
  private final Counter accepted = new SimpleCounter();

  private static Bookmark at(long offset) {
    return Bookmark.at(PARTITION, ID, offset);
  }

  private static Bookmark after(long offset, int epoch) {
    return at(0).pastMessage(offset, epoch);
  }

  private static KafkaSpec source(String more) {
    return (KafkaSpec)
        Pipelines.parse(
                """
                name: p
                hbase: {zookeeper: "localhost:1"}
                sources:
                  in: {type: kafka, bootstrap-servers: "localhost:1", topics: [t], %s}
                tables:
                  t: {from: [in], key: [id]}
                """
                    .formatted(more),
                Map.of())
            .sources()
            .get(0);
  }

  private Losses accepting(Gap gap) {
    AcceptedGaps file = AcceptedGaps.of(source("accept-gaps: ['" + gap.text() + "']"));
    assertThat(file.gaps()).containsExactly(gap);
    return new Losses("in", file, stops::add, accepted);
  }

  @Test
  void anAcceptedExpiryHoldsFromAnEarlierCheckpointAndAfterRetentionHasMovedOn() {
    Losses losses = accepting(Gap.Expired.before(150, at(100)));

    assertThat(losses.expired(at(100), 150)).contains(at(150));
    assertThat(losses.expired(at(40), 900)).contains(at(900));
    assertThat(stops).isEmpty();
    assertThat(accepted.getCount()).isEqualTo(2);
  }

  @Test
  void anAcceptedExpiryCoversNoLaterOneAndNoOtherLog() {
    Losses losses = accepting(Gap.Expired.before(150, at(100)));

    assertThat(losses.expired(at(150), 151)).isEmpty();
    assertThat(losses.expired(Bookmark.at(PARTITION, OTHER_ID, 100), 150)).isEmpty();
    assertThat(losses.expired(Bookmark.at(new TopicPartition(PARTITION.topic(), 4), ID, 100), 150))
        .isEmpty();
    assertThat(stops).hasSize(3);
    assertThat(accepted.getCount()).isZero();
  }

  @Test
  void anAcceptedTruncationGoesBackOnlyOverTheMessagesThatWereCut() {
    Losses losses = accepting(Gap.Truncated.to(60, after(99, 4)));

    assertThat(losses.resume(after(99, 4))).contains(at(60));
    assertThat(losses.resume(after(70, 3))).contains(at(60));
    assertThat(losses.resume(after(50, 3))).contains(after(50, 3));
    assertThat(losses.resume(after(70, 5))).contains(after(70, 5));
    assertThat(accepting(Gap.Truncated.to(60, at(100))).resume(at(100))).contains(at(60));
  }

  @Test
  void anAcceptedDeletionDoesNotCoverThatOfTheSuccessor() {
    Losses losses = accepting(Gap.Deleted.of(at(7)));
    Bookmark successor = Bookmark.at(PARTITION, OTHER_ID, 7);

    assertThat(losses.resume(at(3))).isEmpty();
    assertThat(losses.resume(successor)).contains(successor);
  }

  @Test
  void theErrorHasWhatARestartWouldFindAndKeepsWhatIsAlreadyAccepted() {
    Gap former = new Gap.Deleted("old", OTHER_ID);
    TopicPartition heldUp = new TopicPartition("t", 0);
    GapReport report = new GapReport("in", new AcceptedGaps(List.of(former)));
    report.add(Gap.Expired.before(150, at(100)));
    report.add(0, new GapReport.Resumes(List.of(at(90))));
    report.add(1, new GapReport.Resumes(List.of(Bookmark.at(heldUp, ID, 5))));
    report.addExpired(Map.of(PARTITION, 160L, heldUp, 6L));

    assertThat(report.text())
        .contains("shop.orders-1/3: offsets 90 to 159", "t/0: offsets 5 to 5")
        .contains(
            ("accept-gaps: [\"old@%s:deleted\", \"shop.orders-1/3@%s:expired:90-159\","
                    + " \"t/0@%s:expired:5-5\"]")
                .formatted(OTHER_ID, ID, ID));
  }

  @Test
  void nothingElseAcceptsALoss() {
    for (String text :
        List.of("all", "t/0", "t/0@" + ID + ":deleted", "t@" + ID + ":expired:1-2")) {
      assertThatThrownBy(() -> AcceptedGaps.of(source("accept-gaps: '" + text + "'")))
          .isInstanceOf(ConfigException.class)
          .hasMessageContaining(text);
    }
    assertThatThrownBy(() -> source("properties: {auto.offset.reset: earliest}"))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("accept-gaps");
  }

  @Test
  void aGroupOffsetOfAFormerTopicIsNotUsed() {
    assertThat(GroupOffsets.belongsTo(GroupOffsets.of(5, ID), ID)).isTrue();
    assertThat(GroupOffsets.belongsTo(new OffsetAndMetadata(5), ID)).isTrue();
    assertThat(GroupOffsets.belongsTo(GroupOffsets.of(5, OTHER_ID), ID)).isFalse();
  }

  @Test
  void aCheckpointInTheMiddleOfABatchHasOnlyWhatWasEmitted() {
    Progress progress = new Progress(after(9, 1).passedTo(12));
    progress.begin(2);
    assertThat(saved(progress)).isEqualTo(after(9, 1).passedTo(12));
    progress.setCurrentOffset(15);
    assertThat(saved(progress)).isEqualTo(after(14, 2));
  }

  private static Bookmark saved(Progress progress) {
    return BookmarkedSplit.bookmarkOf(progress.toKafkaPartitionSplit());
  }

  @Test
  void stateOfEachVersionKeepsItsBytes() throws IOException {
    Bookmark bookmark = new Bookmark(new TopicPartition("t", 3), "id", 9, 8, 2);
    String split = "000174" + "00000003" + "00026964" + "0000000000000009000000000000000800000002";
    String topics = "00022e2a" + "00000001" + "0001740002696400000004" + "00000001" + split;
    KnownTopics known =
        new KnownTopics(".*", Map.of("t", new KnownTopics.Shape("id", 4)), List.of(bookmark));
    HexFormat hex = HexFormat.of();
    var splits = new BookmarkedSplit.Serializer();
    var states = new KnownTopics.Serializer();

    String timed = split + "0000000000000007";
    assertThat(hex.formatHex(splits.serialize(new BookmarkedSplit(bookmark.completeAt(7)))))
        .isEqualTo(timed);
    assertThat(BookmarkedSplit.bookmarkOf(splits.deserialize(2, hex.parseHex(timed))))
        .isEqualTo(bookmark.completeAt(7));
    assertThat(BookmarkedSplit.bookmarkOf(splits.deserialize(1, hex.parseHex(split))))
        .isEqualTo(bookmark);
    assertThat(hex.formatHex(states.serialize(known))).isEqualTo(topics);
    assertThat(states.deserialize(1, hex.parseHex(topics))).isEqualTo(known);
    assertThatThrownBy(() -> states.deserialize(2, new byte[0])).hasMessageContaining("version 2");
  }
}
