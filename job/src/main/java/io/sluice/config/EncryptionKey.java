package io.sluice.config;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The value of {@code on-error.key}. Commands that read no payload work without the key, so its
 * absence is no error until it is needed.
 *
 * @param place {@code env:NAME} or {@code file:PATH}
 * @param secret null if that place holds nothing on this machine
 */
public record EncryptionKey(String place, String where, @Nullable Secret secret)
    implements Serializable {

  /** Returns the key, or refuses to go on without it. */
  public Secret require() {
    if (secret == null) {
      throw new ConfigException(
          where,
          "on-error.key is %s, which is missing, empty or not UTF-8 text. Put the key there, such as one from `openssl rand -base64 32`."
              .formatted(place));
    }
    return secret;
  }
}
