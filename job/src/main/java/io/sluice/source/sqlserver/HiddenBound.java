package io.sluice.source.sqlserver;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A chunk's bound, if a table hides the key that it is a value of. The connector and Flink print
 * each bound in their logs and errors. Checkpoints taken during a snapshot hold this class's name.
 */
record HiddenBound(Object value) implements Serializable {
  static @Nullable Object unwrap(@Nullable Object bound) {
    return bound instanceof HiddenBound hidden ? hidden.value() : bound;
  }

  @Override
  public String toString() {
    return "*";
  }
}
