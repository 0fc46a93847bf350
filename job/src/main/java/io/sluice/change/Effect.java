package io.sluice.change;

/** What a change does to its HBase row. */
public enum Effect {
  /** Its cells become the row. */
  REPLACE,
  /**
   * As {@link #REPLACE}, for a row that has no other columns than those that it sets or removes.
   */
  OVERWRITE,
  /** It sets the columns that it has, and removes those that are null. */
  MERGE,
  /**
   * It removes its columns, and leaves no trace of itself. In {@code latest}, unless the table is
   * shared, it removes all cells below its markers' stamp.
   */
  CLEAR,
  /** It removes the row; from a shared table, its columns and the row's metadata. */
  ERASE,
  /** It is a new row of a history, in its database's order. */
  APPEND,
  /** It is a new row of a history, whose place depends on nothing else. It needs no state. */
  APPEND_AS_SENT;

  /** Returns whether it is a new row of a history. */
  public boolean appends() {
    return this == APPEND || this == APPEND_AS_SENT;
  }
}
