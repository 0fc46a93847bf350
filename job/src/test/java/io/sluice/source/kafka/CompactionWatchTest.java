package io.sluice.source.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class CompactionWatchTest {
  private Instant now = Instant.parse("2026-03-01T00:00:00Z");
  private String policy = "compact";
  private final CompactionWatch watch =
      new CompactionWatch(
          false,
          topic -> Map.of("cleanup.policy", policy, "delete.retention.ms", "86400000"),
          () -> now);
  private final Bookmark start =
      watch.fromNow(Bookmark.at(new TopicPartition("t", 0), Uuid.randomUuid().toString(), 5));

  private static List<ConsumerRecord<byte[], byte[]>> records(long... offsets) {
    return LongStream.of(offsets)
        .mapToObj(offset -> new ConsumerRecord<>("t", 0, offset, new byte[1], new byte[1]))
        .toList();
  }

  @Test
  void aHoleIsAGapOnceTheReaderIsFurtherBehindThanTombstonesAreKept() {
    assertThat(watch.find(start, records(5, 9), 10)).isEmpty();
    now = now.plus(Duration.ofHours(25));

    assertThat(watch.find(start, records(5, 6), 7)).isEmpty();
    assertThat(watch.find(start, records(5), 9)).contains(Gap.Compacted.of(start, 6, 8));
    Gap gap = watch.find(start, records(5, 9), 10).orElseThrow();
    assertThat(Gap.parse(gap.text())).contains(Gap.Compacted.of(start, 6, 8));
  }

  @Test
  void aReaderThatKeepsUpHasNoGapThoughItNeverReachesTheEnd() {
    Bookmark at = start;
    for (int hour = 0; hour < 50; hour++) {
      now = now.plus(Duration.ofHours(1));
      assertThat(watch.find(at, records(at.next() + 9), at.next() + 10)).isEmpty();
      at = watch.advance(at.pastMessage(at.next() + 9, 0), 25);
    }
  }

  @Test
  void theHolesOfATopicThatIsNotCompactedAreTransactionMarkers() {
    policy = "delete";
    now = now.plus(Duration.ofDays(3));

    assertThat(watch.find(start, records(5, 7), 9)).isEmpty();
  }
}
