package io.sluice.letters;

import io.sluice.deadletter.LetterBody;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A dead letter's record, with the values that the letter hides.
 *
 * @param bodies the record; or each row of a database that it may be; or none if it is not to be
 *     had
 * @param obstacle why it is not to be had
 */
public record Restored(From from, List<LetterBody> bodies, @Nullable String obstacle) {
  /** Where the record was found. */
  public enum From {
    LETTER,
    /** Its topic, or its change table. */
    SOURCE,
    /** The database's row as it is now. */
    CURRENT_ROW,
    REDACTED_COPY
  }

  static Restored of(From from, LetterBody body) {
    return new Restored(from, List.of(body), null);
  }

  static Restored missing(String obstacle) {
    return new Restored(From.REDACTED_COPY, List.of(), obstacle);
  }
}
