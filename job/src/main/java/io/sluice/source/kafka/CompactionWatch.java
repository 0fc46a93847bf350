package io.sluice.source.kafka;

import java.time.InstantSource;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;

/**
 * Finds the deletes that compaction may have removed before a reader came to them. All that is left
 * of one is a hole in the offsets, so it goes by how long the reader has been behind.
 */
final class CompactionWatch {
  private static final long SETTINGS_LAST = TimeUnit.MINUTES.toMillis(1);

  /** After backpressure the consumer's lag is out of date, until it has fetched again. */
  private static final long STEP = TimeUnit.SECONDS.toMillis(1);

  private static final long NOT_COMPACTED = -1;

  private final boolean changeLog;
  private final Function<String, Map<String, String>> settings;
  private final InstantSource clock;
  private final Map<String, Sighting> tombstoneRetention = new HashMap<>();
  private final Map<TopicPartition, Sighting> ends = new HashMap<>();
  private final Map<TopicPartition, byte[]> lastKeys = new HashMap<>();

  /** A number, and when it was seen. */
  private record Sighting(long value, long time) {}

  /**
   * A watch for one reader.
   *
   * @param changeLog whether a tombstone only follows its delete, which compaction removes at once
   * @param settings gives a topic's, or none if the user may not see them
   */
  CompactionWatch(
      boolean changeLog, Function<String, Map<String, String>> settings, InstantSource clock) {
    this.changeLog = changeLog;
    this.settings = settings;
    this.clock = clock;
  }

  /** Returns a bookmark that takes no delete of the past for missed. */
  Bookmark fromNow(Bookmark bookmark) {
    return bookmark.completeAt(clock.millis());
  }

  /**
   * Returns the first hole that may have held a delete, in or around a poll's records.
   *
   * @param position the consumer's after the poll
   */
  Optional<Gap.Compacted> find(
      Bookmark before, List<ConsumerRecord<byte[], byte[]>> records, long position) {
    long expected = before.next();
    byte[] lastKey = lastKeys.get(before.partition());
    for (ConsumerRecord<byte[], byte[]> record : records) {
      if (expected >= 0 && record.offset() > expected) {
        // A transaction's marker may stand between a delete and its tombstone.
        boolean followsDelete =
            record.offset() == expected + 1 && Arrays.equals(lastKey, record.key());
        boolean lacksDelete =
            changeLog
                && record.value() == null
                && !followsDelete
                && record.timestamp() >= before.completeAt();
        if (isLoss(before, lacksDelete)) {
          return Optional.of(Gap.Compacted.of(before, expected, record.offset() - 1));
        }
      }
      expected = record.offset() + 1;
      lastKey = record.key();
    }
    lastKeys.put(before.partition(), lastKey);
    return expected >= 0 && position > expected && isLoss(before, false)
        ? Optional.of(Gap.Compacted.of(before, expected, position - 1))
        : Optional.empty();
  }

  private boolean isLoss(Bookmark before, boolean lacksDelete) {
    long retention = tombstoneRetention(before.topic());
    return retention != NOT_COMPACTED
        && (lacksDelete || clock.millis() - before.completeAt() > Math.max(retention, 5 * STEP));
  }

  private long tombstoneRetention(String topic) {
    long now = clock.millis();
    Sighting known = tombstoneRetention.get(topic);
    if (known == null || now - known.time() > SETTINGS_LAST) {
      Map<String, String> all = settings.apply(topic);
      boolean compacted =
          all.getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, "")
              .contains(TopicConfig.CLEANUP_POLICY_COMPACT);
      long retention =
          NumberUtils.toLong(all.get(TopicConfig.DELETE_RETENTION_MS_CONFIG), Long.MAX_VALUE);
      known = new Sighting(compacted ? retention : NOT_COMPACTED, now);
      tombstoneRetention.put(topic, known);
    }
    return known.value();
  }

  /**
   * Returns a bookmark with the last time at which its partition ended no later than it.
   *
   * @param lag how many offsets follow it
   */
  Bookmark advance(Bookmark bookmark, long lag) {
    Sighting now = new Sighting(bookmark.next() + lag, clock.millis());
    Sighting end = ends.computeIfAbsent(bookmark.partition(), unused -> now);
    if (bookmark.next() < end.value() || now.time() - end.time() < STEP) {
      return bookmark;
    }
    ends.put(bookmark.partition(), now);
    return bookmark.completeAt(Math.max(bookmark.completeAt(), end.time()));
  }
}
