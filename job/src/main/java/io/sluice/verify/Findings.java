package io.sluice.verify;

import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * What a comparison found.
 *
 * @param skipped why each table that was not compared could not be, by its name
 */
public record Findings(List<TableFindings> tables, Map<String, String> skipped) {
  /** Adds up a figure over the tables. */
  public long total(ToLongFunction<TableFindings> figure) {
    return tables.stream().mapToLong(figure).sum();
  }

  /** Returns whether no row that was found wrong is still so. */
  public boolean isClean() {
    return total(TableFindings::wrong) == total(TableFindings::mended)
        && total(TableFindings::unmatched) == 0;
  }
}
