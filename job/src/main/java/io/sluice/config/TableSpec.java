package io.sluice.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code tables}.
 *
 * @param name as the file spells it
 * @param hbaseName as {@code namespace:name}
 * @param where its file and line, for errors
 * @param keyIsStable whether key columns outside a source table's primary key never change
 * @param remember how long state outlives a key's last change
 * @param properties HBase's table and family settings
 */
public record TableSpec(
    String name,
    String hbaseName,
    String where,
    List<Input> inputs,
    List<String> key,
    boolean keyIsStable,
    @Nullable VersionSpec version,
    Mode mode,
    OnTruncate onTruncate,
    StepsSpec steps,
    LayoutSpec layout,
    Duration remember,
    @Nullable Duration ttl,
    int regions,
    Map<String, String> properties,
    @Nullable PublishSpec publish)
    implements Serializable {

  /** Stands for {@code remember: forever}: Flink cannot switch a TTL on or off in saved state. */
  public static final Duration FOREVER = Duration.ofDays(365L * 1000);

  /** The choices of {@code mode}. */
  public enum Mode {
    LATEST,
    PATCH,
    HISTORY
  }

  /** The choices of {@code on-truncate}. */
  public enum OnTruncate {
    FAIL,
    DELETE,
    KEEP
  }

  public boolean deletesOnTruncate() {
    return onTruncate == OnTruncate.DELETE;
  }

  /** Returns how far a time may be ahead of its record's time, or of the clock. */
  public Duration maxAhead() {
    return version == null ? VersionSpec.DEFAULT_MAX_AHEAD : version.maxAhead();
  }

  /** Returns what its cell timestamps are made from. */
  public StampKind stamps() {
    return StampKind.of(inputs, version);
  }

  /** Returns whether a database's log is among its inputs. */
  public boolean hasChangeLog() {
    return inputs.stream().anyMatch(input -> input.source().isChangeLog());
  }

  /** Returns whether its rows may move between the database tables that {@code from} names. */
  public boolean readsSeveralDatabaseTables() {
    return readsSeveralDatabaseTables(inputs, mode);
  }

  static boolean readsSeveralDatabaseTables(List<Input> inputs, Mode mode) {
    return (mode == Mode.LATEST
            && inputs.stream().filter(input -> input.source().isChangeLog()).count() > 1)
        || (mode != Mode.HISTORY
            && inputs.stream()
                .map(Input::pick)
                .anyMatch(pick -> pick != null && pick.glob().contains("*")));
  }

  /**
   * Returns whether a reload writes an input's changes one below their stamps, which leaves room
   * for an update that keeps its integer version. In a patch of several inputs they would tie with
   * the others' changes.
   */
  public boolean isReloadedBelowStamp(Input input) {
    return stamps() == StampKind.INTEGER_VERSION
        && input.source().isChangeLog()
        && (mode != Mode.PATCH || inputs.size() == 1);
  }

  /** Returns whether all its inputs read one feed, so that no other's stamps compete. */
  public boolean hasOneFeed() {
    return inputs.stream().map(Input::feed).distinct().count() == 1;
  }

  /** Returns the look-ups that an input's rows pass: its own, then the table's. */
  public List<StepsSpec.Lookup> lookups(Input input) {
    return Stream.concat(input.steps().lookups().stream(), steps.lookups().stream()).toList();
  }

  /** Returns whether the feed of that name is among its inputs. */
  public boolean reads(String feed) {
    return inputs.stream().anyMatch(input -> input.feed().equals(feed));
  }

  /** Returns the columns of the key and of the version. */
  public List<String> identity() {
    return Stream.concat(key.stream(), Stream.ofNullable(version).map(VersionSpec::column))
        .toList();
  }

  /** Returns its own steps, and those of its inputs. */
  public Stream<StepsSpec> allSteps() {
    return Stream.concat(Stream.of(steps), inputs.stream().map(Input::steps));
  }

  /** Returns whether a step makes that column, so that no source need have it. */
  public boolean makes(String column) {
    return allSteps().flatMap(StepsSpec::made).anyMatch(column::equalsIgnoreCase);
  }

  /** Returns the row key of a business key, or in a history the prefix of its rows. */
  public String rowKey(String... parts) {
    return mode == Mode.HISTORY ? layout.rowKeys().prefix(parts) : layout.rowKeys().key(parts);
  }
}
