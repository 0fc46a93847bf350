package io.sluice.config;

import java.io.Serializable;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.IOCase;

/**
 * Tables of a change-log topic: {@code table}, {@code db.table}, {@code schema.table} or {@code
 * db.schema.table}, in any letter case, with {@code *} for any run of characters in a part.
 */
public record TablePick(String glob) implements Serializable {

  static TablePick parse(String text) {
    if (!text.matches("[^.]+(?:\\.[^.]+){0,2}")) {
      throw new IllegalArgumentException(
          "does not pick tables. Write source/db.table, with * for any characters");
    }
    return new TablePick(text.toLowerCase(Locale.ROOT));
  }

  /** Returns whether it picks a table. A part that the message leaves out is empty. */
  public boolean picks(String database, String schema, String table) {
    String[] parts = glob.split("\\.", -1);
    return matches(parts[parts.length - 1], table)
        && switch (parts.length) {
          case 1 -> true;
          case 2 -> matches(parts[0], database) || matches(parts[0], schema);
          default -> matches(parts[0], database) && matches(parts[1], schema);
        };
  }

  /** Returns whether it names one table of one database or schema. */
  public boolean isOneTable() {
    return glob.contains(".") && !glob.contains("*") && !glob.contains("?");
  }

  /** Returns whether its last part is a table's name, with no wildcard. */
  public boolean names(String table) {
    return glob.substring(glob.lastIndexOf('.') + 1).equalsIgnoreCase(table);
  }

  /** Returns whether it names a database or schema, and that one matches. */
  public boolean namesDatabase(String name) {
    String[] parts = glob.split("\\.", -1);
    return IntStream.range(0, parts.length - 1).anyMatch(part -> matches(parts[part], name));
  }

  private static boolean matches(String glob, String name) {
    return FilenameUtils.wildcardMatch(name, glob, IOCase.INSENSITIVE);
  }
}
