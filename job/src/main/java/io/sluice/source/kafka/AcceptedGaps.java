package io.sluice.source.kafka;

import io.sluice.config.ConfigException;
import io.sluice.config.KafkaSpec;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A source's {@code accept-gaps}. */
record AcceptedGaps(List<Gap> gaps) implements Serializable {

  static AcceptedGaps of(KafkaSpec spec) {
    return new AcceptedGaps(spec.acceptGaps().stream().map(text -> parse(spec, text)).toList());
  }

  private static Gap parse(KafkaSpec spec, String text) {
    return Gap.parse(text)
        .orElseThrow(
            () ->
                new ConfigException(
                    spec.where(),
                    ("accept-gaps has '%s', which is not a gap in a topic. Paste the list from the"
                            + " error that stopped the job.")
                        .formatted(text)));
  }

  boolean hasDeletionOf(String topic, String topicId) {
    return gaps.contains(new Gap.Deleted(topic, topicId));
  }

  /** Returns whether a reader at that place may go on from the log's start, wherever it is now. */
  boolean hasExpiryAt(Bookmark bookmark) {
    return gaps.stream().anyMatch(gap -> gap instanceof Gap.Expired it && it.covers(bookmark));
  }

  /** Returns whether a reader at that place may go on, whatever compaction has removed so far. */
  boolean hasCompactionAt(Bookmark bookmark) {
    return gaps.stream().anyMatch(gap -> gap instanceof Gap.Compacted it && it.covers(bookmark));
  }

  /** Returns the truncation that a reader at that place has yet to go back for. */
  Optional<Gap.Truncated> truncationAt(Bookmark bookmark) {
    return gaps.stream()
        .filter(Gap.Truncated.class::isInstance)
        .map(Gap.Truncated.class::cast)
        .filter(gap -> gap.covers(bookmark))
        .min(Comparator.comparingLong(Gap.Truncated::first));
  }
}
