package io.sluice.change;

import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/** Where the counts of each table go. */
@FunctionalInterface
public interface Counters {
  /** For work outside the job, which counts nothing. */
  Counters NONE = table -> count -> {};

  /** The gauge that warns of a table which gets the rows of several database tables. */
  String MIXED_TABLES = "mixedTables";

  /** The gauge that warns of names which the steps give and no row has had. */
  String UNSEEN_COLUMNS = "unseenColumns";

  /** Returns the counters of the table of that name. */
  Tally of(String table);

  /**
   * Watches for something that looks wrong with a table: a gauge of how many warnings there are in
   * the job, and the warnings themselves in a preview. Any thread may ask for them.
   */
  default void watch(String table, String metric, Supplier<List<String>> warnings) {}

  /** Returns what hears of the faults that a table's inputs show. */
  default InputFault.Observer faultsOf(String table) {
    return InputFault.Observer.NONE;
  }

  /** Reports a figure of a look-up. Any thread may ask for it. */
  default void measure(String lookup, String metric, DoubleSupplier figure) {}

  /** One table's counters. */
  @FunctionalInterface
  interface Tally {
    void add(Count count);
  }
}
