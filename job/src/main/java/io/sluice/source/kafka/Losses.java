package io.sluice.source.kafka;

import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.metrics.Counter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a reader does about gaps: it has the job stopped, or records that the file accepts them. */
final class Losses {
  private static final Logger LOG = LoggerFactory.getLogger(Losses.class);

  private final String source;
  private final AcceptedGaps accepted;
  private final Consumer<Gap> stop;
  private final Counter count;

  /** The counter must be safe for the task's thread and the fetcher's. */
  Losses(String source, AcceptedGaps accepted, Consumer<Gap> stop, Counter count) {
    this.source = source;
    this.accepted = accepted;
    this.stop = stop;
    this.count = count;
  }

  /** Returns where to begin for a saved place; nowhere if its topic's deletion is accepted. */
  Optional<Bookmark> resume(Bookmark saved) {
    if (accepted.hasDeletionOf(saved.topic(), saved.topicId())) {
      note(Gap.Deleted.of(saved));
      return Optional.empty();
    }
    Optional<Gap.Truncated> truncation = accepted.truncationAt(saved);
    truncation.ifPresent(this::note);
    return Optional.of(truncation.map(gap -> saved.movedTo(gap.first())).orElse(saved));
  }

  /** Returns where to go on if the log starts past what was asked for; nowhere if the job stops. */
  Optional<Bookmark> expired(Bookmark bookmark, long logStart) {
    if (bookmark.next() == Bookmark.LOG_START || logStart <= bookmark.next()) {
      return Optional.of(bookmark.movedTo(Math.max(logStart, bookmark.next())));
    }
    Gap gap = Gap.Expired.before(logStart, bookmark);
    if (!accepted.hasExpiryAt(bookmark)) {
      stop.accept(gap);
      return Optional.empty();
    }
    note(gap);
    return Optional.of(bookmark.movedTo(logStart));
  }

  /** Returns whether a reader may go on; if not, the job stops. */
  boolean compacted(Bookmark bookmark, Gap.Compacted gap) {
    boolean goesOn = accepted.hasCompactionAt(bookmark);
    if (goesOn) {
      note(gap);
    } else {
      stop.accept(gap);
    }
    return goesOn;
  }

  void truncated(Bookmark bookmark, long end) {
    stop.accept(Gap.Truncated.to(end, bookmark));
  }

  void deleted(Bookmark bookmark) {
    stop.accept(Gap.Deleted.of(bookmark));
  }

  private void note(Gap gap) {
    count.inc();
    LOG.warn("{}: going on after a gap that accept-gaps names. {}.", source, gap.describe());
  }
}
