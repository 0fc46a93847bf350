package io.sluice.sandbox.sqlserver.store;

import io.sluice.sandbox.sqlserver.data.Collation;
import io.sluice.sandbox.sqlserver.data.SqlType;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table.
 *
 * @param id its {@code column_id}, which is never given to another column of the table
 * @param defaultText its default as SQL Server reports it, such as {@code ((5))}
 */
public record Column(
    int id,
    String name,
    SqlType type,
    boolean nullable,
    Source source,
    @Nullable String defaultText,
    Traits traits) {

  /** Who gives the column its values. */
  public enum Source {
    CLIENT,
    IDENTITY,
    COMPUTED
  }

  public Column(int id, String name, SqlType type, boolean nullable) {
    this(id, name, type, nullable, Source.CLIENT, null, Traits.NONE);
  }

  /** What else its definition says. */
  public record Traits(String collation, boolean masked, boolean columnSet) {
    public static final Traits NONE = new Traits(Collation.NAME, false, false);
  }

  /** Returns it with or without a mask. */
  public Column withMask(boolean masked) {
    return new Column(
        id,
        name,
        type,
        nullable,
        source,
        defaultText,
        new Traits(traits.collation(), masked, traits.columnSet()));
  }

  public boolean identity() {
    return source == Source.IDENTITY;
  }

  public boolean computed() {
    return source == Source.COMPUTED;
  }

  /** The name and type, for H2's CREATE TABLE. */
  public String h2Definition() {
    return H2.quote(name) + " " + H2Types.name(type);
  }
}
