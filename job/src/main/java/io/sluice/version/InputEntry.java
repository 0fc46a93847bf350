package io.sluice.version;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.change.Cells;
import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one input has done to one row, where a delete must name the columns that it removes.
 *
 * @param input a hash of the input's name
 * @param clearedAt the stamp of its newest delete, or 0
 * @param columns every column that it has written
 */
public record InputEntry(long input, long clearedAt, Set<String> columns) {

  public InputEntry {
    columns = ColumnNames.of(columns);
  }

  InputEntry with(Collection<String> more, long cleared) {
    if (cleared <= clearedAt && columns.containsAll(more)) {
      return this;
    }
    return new InputEntry(input, Math.max(cleared, clearedAt), ColumnNames.of(columns).with(more));
  }

  /** Returns how it has written a column whose name is given in any letter case, if it has. */
  @Nullable String nameOf(String column) {
    return ColumnNames.of(columns).inAnyCase(column);
  }

  /** Returns cells that also remove each of these columns that they do not have. */
  static Cells removing(Collection<String> columns, Cells cells) {
    Set<String> present = cells.names();
    Cells.Builder marked = new Cells.Builder();
    cells.forEach(marked::copy);
    columns.stream()
        .filter(present::add)
        .forEach(column -> marked.mark(column.getBytes(UTF_8), Cells.REMOVED));
    return marked.build();
  }
}
