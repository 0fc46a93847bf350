package io.sluice.source.sqlserver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.debezium.connector.sqlserver.Lsn;
import io.sluice.source.Notes;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PinsTest {
  private static final OffsetDateTime WINTER = OffsetDateTime.parse("2026-03-29T01:30:00+01:00");
  private static final OffsetDateTime SUMMER = OffsetDateTime.parse("2026-03-29T03:10:00+02:00");

  private final Map<String, String> stored = new HashMap<>();
  private final Notes notes =
      new Notes() {
        @Override
        public Optional<String> read(String name) {
          return Optional.ofNullable(stored.get(name));
        }

        @Override
        public void write(String name, String text) {
          stored.put(name, text);
        }
      };
  private final Pins pins = new Pins(notes, "db/dbo.t", null);

  static Lsn lsn(int number) {
    return Lsn.valueOf("%020x".formatted(number));
  }

  private static Retained retained(int oldest, int highest) {
    return new Retained(lsn(oldest), lsn(oldest), lsn(highest));
  }

  @Test
  void aPinIsStoredWithTheServersOffset() {
    Pin pin = pins.take(retained(1, 42), WINTER);

    assertThat(stored)
        .containsOnly(
            entry("pin/db/dbo.t", "loading 00000000:00000000:002a 2026-03-29T00:30:00Z +01:00"),
            entry("offsets/db/dbo.t", "none"));
    assertThat(Pin.parse(pin.text())).isEqualTo(pin);
  }

  @Test
  void noRowIsReadWhileACommitCouldStillGetThePinsTime() {
    long start = System.nanoTime();
    pins.take(retained(1, 42), WINTER);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(18));
  }

  @Test
  void aStatedZoneIsPinnedInPlaceOfTheOffset() {
    ZoneId berlin = ZoneId.of("Europe/Berlin");
    Pin pin = new Pins(notes, "db/dbo.t", berlin).take(retained(1, 42), WINTER);

    assertThat(Pin.parse(pin.text()).zone()).isEqualTo(berlin);
  }

  @Test
  void aNewCaptureInstanceIsPinnedAtItsStartUntilTheCaptureJobGetsThere() {
    assertThat(retained(50, 42).now()).isEqualTo(lsn(50));
    assertThat(new Retained(lsn(50), lsn(50), Lsn.NULL).now()).isEqualTo(lsn(50));
  }

  @Test
  void aPinIsReusedUntilItIsReleased() {
    Pin first = pins.take(retained(1, 42), WINTER);
    assertThat(pins.take(retained(1, 60), SUMMER)).isEqualTo(first);

    pins.release(first);
    assertThat(pins.take(retained(1, 60), SUMMER).position()).isEqualTo(lsn(60));
  }

  @Test
  void anOlderJobDoesNotReleaseANewerPin() {
    Pin older = pins.take(retained(1, 42), WINTER);
    pins.release(older);
    Pin newer = pins.take(retained(1, 60), WINTER);
    pins.release(older);

    assertThat(pins.take(retained(1, 70), WINTER)).isEqualTo(newer);
  }

  @Test
  void aPinThatTheServerCannotServeIsReplaced() {
    pins.take(retained(1, 42), WINTER);

    assertThat(pins.take(retained(50, 60), WINTER).position()).isEqualTo(lsn(60));
    assertThat(pins.take(retained(1, 9), WINTER).position()).isEqualTo(lsn(9));
  }

  @Test
  void aLoadAfterTheClocksWentForwardHasTheTrueTime() {
    pins.release(pins.take(retained(1, 42), WINTER));

    assertThat(pins.take(retained(1, 60), SUMMER).time()).isEqualTo(SUMMER.toInstant());
  }

  @Test
  void aLoadIsNotOlderThanWhatAJobWroteThatKeptTheWintersOffset() {
    stored.put("pin/db/dbo.t", "loaded 00000000:00000000:002a 2026-03-29T00:30:00Z +01:00");
    Instant lastStamp = SUMMER.minusMinutes(1).withOffsetSameLocal(WINTER.getOffset()).toInstant();

    assertThat(pins.take(retained(1, 60), SUMMER).time()).isAfter(lastStamp);
  }
}
