package io.sluice.source;

import io.sluice.change.DeclaredColumn;
import io.sluice.change.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A database table as it is now, read as the job's first load reads it. An instance serves one
 * thread, and words its failures as a {@link io.sluice.change.Refusal}.
 */
public interface CurrentRows extends AutoCloseable {
  /** Receives a row, and the bytes by which {@link #read} finds it again. */
  @FunctionalInterface
  interface Visitor {
    void row(Event event, byte[] locator);
  }

  List<DeclaredColumn> columns();

  /** Returns roughly how many rows there are. */
  long estimate();

  /** Returns when the job last began to load the table, if that is known. */
  Optional<Instant> loadedAt();

  /** Visits each row that stays where it is meanwhile, in any order and in bounded memory. */
  void scan(Visitor visitor);

  /** Does as {@link #scan}, with the origins that the rows of the job's own snapshot have. */
  default void snapshot(Visitor visitor) {
    scan(visitor);
  }

  /**
   * Returns a row's locator, given the text cell of each column, if its primary key has them all.
   */
  default Optional<byte[]> locate(Function<String, byte @Nullable []> cells) {
    return Optional.empty();
  }

  /**
   * Visits those of these rows that still exist. An event's time is the database's clock before the
   * read, on the scale of its commit times.
   */
  void read(List<byte[]> locators, Visitor visitor);

  @Override
  void close();
}
