package io.sluice.change;

import org.jspecify.annotations.Nullable;

/**
 * A statement that removes or moves a database table's rows, and logs none of them.
 *
 * @param table the table's name, with the statement's position; for a database, its name alone
 * @param newName the table's name after a rename
 */
public record TableStatement(Kind kind, Envelope table, @Nullable Envelope newName) {
  /** What it does. */
  public enum Kind {
    TRUNCATE("was truncated"),
    DROP("was dropped"),
    PARTITION("had a partition truncated, dropped or exchanged"),
    DROP_DATABASE("was dropped"),
    RENAME("was renamed");

    private final String words;

    Kind(String words) {
      this.words = words;
    }

    /** Returns whether the table that it names has no rows afterwards. */
    public boolean removesAllRows() {
      return this == TRUNCATE || this == DROP || this == RENAME;
    }
  }

  public TableStatement(Kind kind, Envelope table) {
    this(kind, table, null);
  }

  /** Says what happened. */
  public String describe() {
    String name = table.table().isEmpty() ? "a source table" : "source table " + table.tableName();
    return (kind == Kind.DROP_DATABASE ? "database " + table.database() : name)
        + " "
        + kind.words
        + (newName == null ? "" : " to " + newName.tableName());
  }
}
