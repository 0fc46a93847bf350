package io.sluice.steps;

import io.sluice.change.BadRecord;
import io.sluice.change.Event;
import io.sluice.change.Row;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The steps of one input of one table. An instance serves one thread, and never modifies a row. */
public interface Steps {

  /** The steps of an input that has none. */
  Steps NONE =
      new Steps() {
        @Override
        public Shaped apply(Event event, Row row) {
          return new Shaped(row, true, false);
        }

        @Override
        public Row identity(Event event, Row row) {
          return row;
        }

        @Override
        public boolean carriesOnlyKey(Row row) {
          return false;
        }

        @Override
        public boolean stores(String column) {
          return true;
        }

        @Override
        public boolean needs(String column) {
          return true;
        }
      };

  /**
   * A row after the steps, before {@code include} and {@code exclude}.
   *
   * @param passes what the filters gave, in SQL's three values; true if there are none
   * @param deletes whether a {@code delete-when} is true
   */
  record Shaped(Row row, @Nullable Boolean passes, boolean deletes) {}

  /**
   * Runs the steps on the event's row, or on its before image, without the look-ups. A filter that
   * needs one passes, and such a {@code delete-when} does not delete.
   */
  Shaped apply(Event event, Row row) throws BadRecord;

  /** Runs all steps on the event's row, and waits for the answers that {@link #ask} promised. */
  default Shaped applyWith(Event event, List<CompletableFuture<Answer>> answers) throws BadRecord {
    return apply(event, event.row());
  }

  /** Starts a row's look-ups. */
  default List<CompletableFuture<Answer>> ask(Row row) {
    return List.of();
  }

  /**
   * Returns the key and version columns, running only the steps that they need. It has no other
   * column that a step would have changed or masked.
   */
  Row identity(Event event, Row row) throws BadRecord;

  /** Does as {@link #identity} for the key alone, so that a bad version is no obstacle. */
  default Row key(Event event, Row row) throws BadRecord {
    return identity(event, row);
  }

  /**
   * Returns a shaped row without what its look-ups gave, if its other stored columns decide what
   * they were asked; else the row itself.
   */
  default Row withoutAnswers(Row shaped) {
    return shaped;
  }

  /** Returns whether a filter is false by {@code _table} or its like, whatever the row holds. */
  default boolean rejectsAnyRow(Event event) {
    return false;
  }

  /** Returns whether a row as it was sent has no value but those of the key and the version. */
  boolean carriesOnlyKey(Row row);

  /** Returns whether a column of a shaped row passes {@code include} and {@code exclude}. */
  boolean stores(String column);

  /**
   * Returns whether a column as it is sent is stored, or used by a step, the key or the version.
   */
  boolean needs(String column);
}
