package io.sluice.simulation;

import static io.sluice.simulation.Sent.A;
import static io.sluice.simulation.Sent.B;
import static io.sluice.simulation.Sent.C;
import static io.sluice.simulation.Sent.F;
import static io.sluice.simulation.Sent.ID;
import static io.sluice.simulation.Sent.NULL;
import static io.sluice.simulation.Sent.V;

import io.sluice.version.JobAttempt;
import java.util.ArrayList;
import java.util.List;

/** What the sources of one history hold: a few keys that change often, with many ties. */
final class Story {
  static final int KEYS = 3;
  static final long START = 1_700_000_000_000L;

  /** Versions may lag the clock by this many ticks, and integers start at 0. */
  private static final int MOST_LAG = 4;

  final Shape shape;
  final List<Journal> logs = new ArrayList<>();
  final int keys;

  /** Milliseconds between two instants. At 1, a run of ties passes later changes. */
  final int tick;

  final boolean topicNamesPrimaryKey;
  final boolean topicHasPositions;

  /** Whether the business key is the database's primary key. Else that is {@code pk}. */
  final boolean keyIsPrimary;

  /** Whether database rows may take a key that another row has. */
  final boolean sharesKeys;

  /** How many of a key's first writes carry their markers in any case. */
  final int markedWrites;

  final Outsider outsider;

  /** Null if only messages feed the table. */
  final Database database;

  /** Null unless the table is adopted. */
  final OldWriter oldWriter;

  int movesBetweenTables;

  /** What writes the table beside the job. */
  enum Outsider {
    NONE,
    REPLAY,
    REPAIR,
    /** A reload of a table that is right. */
    RELOAD,
    /** A reload of a table that was added to the job when its topics had records. */
    RELOAD_ADDED,
    /** A reload of a table whose first records the job wrote with wrong steps. */
    RELOAD_CORRECTED
  }

  private final Dice dice;
  private final int badPercent;

  /** Whether all messages tie, so that each stamp depends on all the earlier ones of its log. */
  private final boolean oneVersion;

  private int now = MOST_LAG;
  private int values;

  Story(Shape shape, Dice dice) {
    this.shape = shape;
    this.dice = dice;
    keys = dice.oneOf(1, 2, 2, KEYS);
    // The old writer's cells have HBase's clock, which hardly ever equals a stamp.
    tick = shape.adopt() ? 1000 : dice.oneOf(1, 1000, 1000);
    topicNamesPrimaryKey = dice.percent(75);
    topicHasPositions = dice.percent(70);
    keyIsPrimary = dice.percent(25);
    // A backfill does not send its rows' primary keys.
    sharesKeys = dice.percent(35) && !shape.has(Shape.Feed.BACKFILL);
    markedWrites = dice.oneOf(0, 1, JobAttempt.MARKED_WRITES);

    outsider = pickOutsider();
    oneVersion =
        shape.version() == Shape.Version.INTEGER
            && !shape.hasDatabase()
            && outsider == Outsider.NONE
            && dice.percent(40);
    badPercent =
        outsider == Outsider.REPLAY ? 30 : outsider == Outsider.NONE ? dice.oneOf(0, 0, 15) : 0;
    List<Runnable> writers = new ArrayList<>();
    List<DatabaseTable> tables = new ArrayList<>();
    for (int input = 0; input < shape.inputs().size(); input++) {
      Shape.Feed feed = shape.inputs().get(input);
      int partitions =
          feed == Shape.Feed.MESSAGES || feed.isChangeTopic() ? dice.oneOf(1, 1, 2) : 1;
      List<Journal> own = new ArrayList<>();
      for (int partition = 0; partition < partitions; partition++) {
        own.add(new Journal(input, partition, feed));
      }
      logs.addAll(own);
      if (feed == Shape.Feed.MESSAGES) {
        writers.add(() -> publish(dice.oneOf(own)));
      } else if (feed == Shape.Feed.SHARDS) {
        boolean apart = partitions == 2 && dice.percent(50);
        tables.add(new DatabaseTable(0, apart ? own.subList(0, 1) : own));
        tables.add(new DatabaseTable(1, apart ? own.subList(1, 2) : own));
      } else if (feed.isChangeLog()) {
        tables.add(new DatabaseTable(tables.size(), own));
      }
    }
    database = tables.isEmpty() ? null : new Database(this, dice, tables);
    tables.forEach(table -> writers.add(database::step));
    int advances = dice.oneOf(20, 50, 90);
    for (int steps = 3 + dice.below(12); steps > 0; steps--) {
      if (dice.percent(advances)) {
        now += dice.oneOf(1, 1, 2);
      }
      dice.oneOf(writers).run();
    }
    if (database != null) {
      database.end();
    }
    if (shape.has(Shape.Feed.BACKFILL)) {
      backfill(logs.get(logs.size() - 1));
    }
    if (outsider == Outsider.RELOAD_ADDED || outsider == Outsider.RELOAD_CORRECTED) {
      logs.forEach(log -> log.start = dice.below(log.records.size() + 1));
    }
    oldWriter = shape.adopt() ? new OldWriter(this, dice) : null;
    if (oldWriter != null) {
      logs.add(oldWriter.log);
    }
  }

  private Outsider pickOutsider() {
    int roll = shape.mode() == Shape.Mode.HISTORY || shape.adopt() ? 100 : dice.below(100);
    if (roll < 20) {
      return Outsider.REPLAY;
    }
    if (!shape.has(Shape.Feed.CAPTURED)) {
      return roll < 50
          ? dice.oneOf(List.of(Outsider.RELOAD, Outsider.RELOAD_ADDED, Outsider.RELOAD_CORRECTED))
          : Outsider.NONE;
    }
    // A repair reports rows that share a key, and leaves them.
    boolean repairs =
        !sharesKeys && shape.inputs().stream().filter(Shape.Feed::isChangeLog).count() == 1;
    return roll < 55 && repairs ? Outsider.REPAIR : roll < 65 ? Outsider.RELOAD : Outsider.NONE;
  }

  /** Without a change log, the table that is read holds a row of some version for some keys. */
  private void backfill(Journal log) {
    if (database != null) {
      database.backfill(log);
      return;
    }
    for (int key = 0; key < keys; key++) {
      if (dice.percent(70)) {
        String version = dice.percent(5) ? NULL : version();
        String passes = shape.filter() ? filterValue() : null;
        String[] row = {"" + key, version, "" + key, passes, value(), NULL, null};
        log.records.add(Sent.read(row, -1, 0));
      }
    }
  }

  /** Returns whether the logs tell all that is needed to end with exactly the database's rows. */
  boolean mirrorsDatabase() {
    // Without a primary key, one table's changes in two partitions are ordered by time alone.
    boolean ordered =
        keyIsPrimary || topicNamesPrimaryKey || logs.stream().allMatch(log -> log.partition == 0);
    return shape.mode() == Shape.Mode.LATEST
        && !shape.has(Shape.Feed.MESSAGES)
        && !shape.adopt()
        && ordered;
  }

  /** Returns whether a log tells apart the rows of one table that have the same business key. */
  boolean identifiesRows(Journal log) {
    return !keyIsPrimary && (log.feed == Shape.Feed.CAPTURED || topicNamesPrimaryKey);
  }

  long time(int ticksAgo) {
    return START + (long) (now - ticksAgo) * tick;
  }

  /** Returns a version that is mostly the present one, and else older or a little ahead. */
  String version() {
    int ago = dice.oneOf(0, 0, 0, 0, 1, 2, MOST_LAG, -1);
    return Long.toString(shape.version() == Shape.Version.INTEGER ? now - ago : time(ago));
  }

  /** Returns a value that no other change has. */
  String value() {
    return "x" + ++values;
  }

  String filterValue() {
    return dice.percent(70) ? Sent.PASSES : "out";
  }

  boolean isBad() {
    return dice.percent(badPercent);
  }

  private void publish(Journal log) {
    Journal from = dice.oneOf(logs);
    if (dice.percent(25) && from.input == log.input && !from.records.isEmpty()) {
      Sent old = dice.oneOf(from.records);
      long time = dice.percent(50) ? old.time() : time(0);
      log.records.add(Sent.message(old.kind(), old.row(), time, old.bad()));
      return;
    }
    String[] row = new String[Sent.WIDTH];
    row[ID] = Integer.toString(dice.below(keys));
    int roll = dice.below(100);
    Sent.Kind kind =
        roll < 10 ? Sent.Kind.TOMBSTONE : roll < 25 ? Sent.Kind.DELETE : Sent.Kind.UPSERT;
    if (kind != Sent.Kind.TOMBSTONE && shape.version() != Shape.Version.NONE) {
      row[V] = oneVersion ? Integer.toString(MOST_LAG) : version();
    }
    if (kind == Sent.Kind.UPSERT) {
      row[F] = shape.filter() ? filterValue() : null;
      for (int column : new int[] {A, B, C}) {
        row[column] = dice.percent(35) ? null : dice.percent(20) ? NULL : value();
      }
      // A message that adds nothing to the old writer's row is taken for the one that it stored.
      row[A] = shape.adopt() ? value() : row[A];
    }
    boolean bad = kind == Sent.Kind.UPSERT && isBad();
    log.records.add(Sent.message(kind, row, time(dice.oneOf(0, 0, 0, 0, 2)), bad));
  }
}
