package io.sluice.change;

import java.util.List;

/**
 * A record that cannot be written, and why.
 *
 * @param place tells apart the letters of one origin; else empty
 * @param tables the names of the tables that it was meant for
 */
public record DeadLetter(
    String reason, Message message, String place, List<String> tables, Form form) implements Item {

  /** What the value of a letter's message is. The names are stored. */
  public enum Form {
    /** The record as it was sent. */
    CLEAR,
    /** The whole record, encrypted. */
    ENCRYPTED,
    /** A copy without the hidden values, which its table did not use. */
    REDACTED,
    /** Such a copy, which is not enough to write the row. */
    INCOMPLETE
  }

  /** A letter with the record as it was sent. */
  public DeadLetter(String reason, Message message, String place, List<String> tables) {
    this(reason, message, place, tables, Form.CLEAR);
  }

  /** Returns a letter of the same record, in the same form, with another reason. */
  public DeadLetter withReason(String other) {
    return new DeadLetter(other, message, place, tables, form);
  }

  /** Returns its origin, with its place in the message if it has one. */
  public String source() {
    return place.isEmpty() ? message.origin().toString() : message.origin() + "#" + place;
  }
}
