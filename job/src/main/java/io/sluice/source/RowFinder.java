package io.sluice.source;

import io.sluice.change.Event;
import io.sluice.change.Row;
import java.util.function.Consumer;

/**
 * Finds rows of a database table again, as they are now. An instance serves one thread, and words
 * its failures as a {@link io.sluice.change.Refusal}.
 */
public interface RowFinder extends AutoCloseable {
  /**
   * Visits the rows that an index gives for some columns of a row, if it has those of the index.
   *
   * @return whether they were its whole primary key, so that no other row can be the one
   */
  boolean seek(Row known, Consumer<Event> visitor);

  /** Visits every row, in bounded memory. */
  void scan(Consumer<Event> visitor);

  @Override
  void close();
}
