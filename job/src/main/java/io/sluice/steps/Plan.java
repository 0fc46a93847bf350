package io.sluice.steps;

import io.sluice.config.StepsSpec;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The steps of one input of one table. Each column that a step reads or makes has a slot.
 *
 * @param answered the slots whose final values depend on a look-up
 * @param identity the slots of the key and the version
 * @param key the slots of the key alone
 * @param patch whether a column that a change leaves out must stay as it is
 * @param watched the names that no schema vouches for
 * @param leaks warnings of columns that are masked and yet stored, as {@code include} asks
 */
record Plan(
    Names names,
    List<Slot> slots,
    List<Lookup> lookups,
    Set<Integer> answered,
    List<Compute> computes,
    List<Formula> filters,
    List<Formula> deletes,
    List<Integer> identity,
    List<Integer> key,
    boolean patch,
    List<Sightings.Watched> watched,
    Misspellings misspellings,
    List<String> leaks)
    implements Serializable {

  /**
   * A place for one value while a row passes the steps.
   *
   * @param name the column's, after the renames
   * @param type the conversion that the file asks for, of the value that was sent
   * @param fact where the value comes from, if not from a column
   * @param isRead whether anything uses the value that was sent
   * @param isComputed whether a computed value takes its place
   */
  record Slot(
      String name,
      @Nullable Conversion type,
      @Nullable Fact fact,
      boolean isRead,
      boolean isComputed)
      implements Serializable {}

  /**
   * An entry of {@code lookup}.
   *
   * @param by the slot of each parameter
   * @param columns the names of those that it adds
   */
  record Lookup(StepsSpec.Lookup step, List<Integer> by, List<String> columns)
      implements Serializable {
    boolean adds(String column) {
      return columns.contains(column);
    }
  }

  /** A computed column. */
  record Compute(int slot, Formula formula) implements Serializable {}
}
