package io.sluice.config;

import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a record that cannot be written.
 *
 * @param table the dead-letter table, as {@code namespace:name}
 * @param failAbove bad records a minute past which the job stops, or 0 for no limit
 * @param key encrypts the records in dead letters, if it is given
 */
public record ErrorSpec(
    Action action, String table, @Nullable Duration ttl, int failAbove, @Nullable EncryptionKey key)
    implements Serializable {

  /** The choices of {@code on-error.action}. */
  public enum Action {
    DEAD_LETTER,
    FAIL,
    SKIP
  }

  /** Refuses to go on if the file names a key that this machine does not have. */
  public void requireKey() {
    if (key != null) {
      key.require();
    }
  }
}
