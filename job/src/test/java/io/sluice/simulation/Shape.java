package io.sluice.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A table's settings, in the simulation's own words. */
record Shape(
    Mode mode,
    boolean packed,
    boolean shared,
    boolean adopt,
    Version version,
    List<Feed> inputs,
    boolean filter) {
  static final List<Shape> ALL = all();

  enum Mode {
    LATEST,
    PATCH,
    HISTORY
  }

  enum Version {
    NONE,
    TIME,
    INTEGER
  }

  enum Feed {
    MESSAGES,
    CAPTURED,
    CHANGE_TOPIC,
    /** A change-log topic that holds two tables. */
    SHARDS,
    BACKFILL,
    /** No input: what an adopted table held. */
    OLD_WRITER;

    boolean isChangeTopic() {
      return this == CHANGE_TOPIC || this == SHARDS;
    }

    boolean isChangeLog() {
      return this == CAPTURED || isChangeTopic();
    }
  }

  private static List<Shape> all() {
    List<List<Feed>> froms =
        List.of(
            List.of(Feed.MESSAGES),
            List.of(Feed.MESSAGES, Feed.MESSAGES),
            List.of(Feed.CAPTURED),
            List.of(Feed.CAPTURED, Feed.MESSAGES),
            List.of(Feed.MESSAGES, Feed.CAPTURED),
            List.of(Feed.CHANGE_TOPIC),
            List.of(Feed.CHANGE_TOPIC, Feed.MESSAGES),
            List.of(Feed.MESSAGES, Feed.CHANGE_TOPIC, Feed.MESSAGES),
            List.of(Feed.CAPTURED, Feed.CAPTURED),
            List.of(Feed.CAPTURED, Feed.CAPTURED, Feed.MESSAGES),
            List.of(Feed.CHANGE_TOPIC, Feed.CHANGE_TOPIC),
            List.of(Feed.CAPTURED, Feed.CHANGE_TOPIC),
            List.of(Feed.SHARDS),
            List.of(Feed.SHARDS, Feed.MESSAGES),
            List.of(Feed.MESSAGES, Feed.SHARDS),
            List.of(Feed.CHANGE_TOPIC, Feed.BACKFILL),
            List.of(Feed.MESSAGES, Feed.BACKFILL));
    List<Shape> all = new ArrayList<>();
    for (Version version : Version.values()) {
      for (List<Feed> from : froms) {
        if (version == Version.NONE && from.contains(Feed.BACKFILL)) {
          continue;
        }
        for (Mode mode : Mode.values()) {
          all.add(new Shape(mode, false, false, false, version, from, false));
          all.add(new Shape(mode, false, false, false, version, from, true));
          if (mode != Mode.PATCH) {
            all.add(new Shape(mode, true, false, false, version, from, false));
          }
          if (mode != Mode.HISTORY) {
            all.add(new Shape(mode, false, true, false, version, from, false));
          }
        }
        if (version != Version.INTEGER) {
          all.add(new Shape(Mode.LATEST, false, false, true, version, from, false));
          all.add(new Shape(Mode.LATEST, true, false, true, version, from, false));
          all.add(new Shape(Mode.LATEST, false, true, true, version, from, false));
          all.add(new Shape(Mode.PATCH, false, false, true, version, from, false));
        }
        all.add(new Shape(Mode.LATEST, true, true, false, version, from, false));
      }
    }
    return List.copyOf(all);
  }

  /** Returns what orders its changes: one captured table alone goes by its log. */
  Version order() {
    return inputs.size() == 1 && inputs.get(0) == Feed.CAPTURED ? Version.NONE : version;
  }

  boolean has(Feed feed) {
    return inputs.contains(feed);
  }

  boolean hasDatabase() {
    return inputs.stream().anyMatch(Feed::isChangeLog);
  }

  /** Returns whether the manual lets its keys be forgotten. */
  boolean mayForget() {
    return !shared
        && !adopt
        && !(mode == Mode.PATCH && inputs.size() > 1)
        && !(order() == Version.INTEGER && hasDatabase());
  }

  String source(int input) {
    return inputs.get(input).name().toLowerCase(Locale.ROOT).replace('_', '-') + input;
  }

  private String feed(int input) {
    Feed feed = inputs.get(input);
    return source(input) + (feed == Feed.CAPTURED || feed == Feed.BACKFILL ? "/dbo.t" : "");
  }

  /** Shards are picked by a pattern, or in some shapes each as an input of its own. */
  private String pick(int input) {
    if (inputs.get(input) != Feed.SHARDS) {
      return feed(input);
    }
    return (mode != Mode.PATCH && (filter || packed) ? "%1$s/d.t0, %1$s/d.t1" : "\"%s/d.t*\"")
        .formatted(source(input));
  }

  /** Returns its entry under {@code tables}. */
  String yaml() {
    String from =
        IntStream.range(0, inputs.size()).mapToObj(this::pick).collect(Collectors.joining(", "));
    return "{from: [%s], key: [id], mode: %s, layout: {packed: %s, shared: %s, salt: false}%s%s%s}"
        .formatted(
            from,
            mode.name().toLowerCase(Locale.ROOT),
            packed,
            shared,
            adopt ? ", adopt: true" : "",
            version == Version.NONE
                ? ""
                : ", version: {column: v, type: %s}"
                    .formatted(version.name().toLowerCase(Locale.ROOT)),
            filter ? ", filter: \"f = 'in'\"" : "");
  }
}
