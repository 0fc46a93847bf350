package io.sluice.change;

import org.jspecify.annotations.Nullable;

/** A fault of an input as a whole, which single events show. A sample that has one is refused. */
public enum InputFault {
  /** Its time versions are later than their records. */
  VERSION_AHEAD,
  /** Its change log leaves out values that the table needs. */
  INCOMPLETE_IMAGE,
  /** It is a later input of a patch, and has several rows for one key or takes the first's rows. */
  SEVERAL_ROWS_PER_KEY,
  /** It brings the rows of unrelated database tables. */
  UNRELATED_TABLES;

  /** Hears what each event shows. */
  @FunctionalInterface
  public interface Observer {
    Observer NONE = (fault, event, reason) -> {};

    /**
     * Takes evidence for or against a fault.
     *
     * @param reason the cause and the fix; null if the event shows that the input is sound
     */
    void observe(InputFault fault, Event event, @Nullable String reason);
  }
}
