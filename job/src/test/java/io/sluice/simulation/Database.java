package io.sluice.simulation;

import static io.sluice.simulation.DatabaseTable.ROWS;
import static io.sluice.simulation.Sent.A;
import static io.sluice.simulation.Sent.B;
import static io.sluice.simulation.Sent.F;
import static io.sluice.simulation.Sent.ID;
import static io.sluice.simulation.Sent.NULL;
import static io.sluice.simulation.Sent.PK;
import static io.sluice.simulation.Sent.V;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** Runs random statements on the tables that feed the HBase table, and logs their changes. */
final class Database {
  private static final int MOST_RESENT = 4;

  private final Story story;
  private final Dice dice;
  private final List<DatabaseTable> tables;
  private final List<Journal> topicLogs;
  final boolean omitsUnchanged;
  private final int raceLength;
  private int resendsLeft;
  private int statements;
  private long commit;
  private long time;

  /** The second transaction of a move between tables, while it is still to come. */
  private Runnable restOfMove;

  Database(Story story, Dice dice, List<DatabaseTable> tables) {
    this.story = story;
    this.dice = dice;
    this.tables = tables;
    Shape shape = story.shape;
    topicLogs = story.logs.stream().filter(log -> log.feed.isChangeTopic()).toList();
    raceLength = shape.has(Shape.Feed.CAPTURED) ? dice.oneOf(0, 1, 3, 6, 20) : 0;
    resendsLeft = topicLogs.isEmpty() ? 0 : dice.below(3);
    // The value that a change leaves out is known only if the same source row wrote the HBase row.
    boolean alone = story.logs.size() == 1;
    omitsUnchanged =
        !topicLogs.isEmpty()
            && !shape.packed()
            && !shape.adopt()
            && (shape.mode() == Shape.Mode.HISTORY || (tables.size() == 1 && !story.sharesKeys))
            && (alone || (shape.mode() != Shape.Mode.LATEST && !shape.has(Shape.Feed.BACKFILL)))
            && coin();
    for (DatabaseTable table : tables) {
      boolean isLoaded = table.isCaptured() || shape.has(Shape.Feed.BACKFILL);
      for (int place = 0; isLoaded && place < places(); place++) {
        int key = keyFor(table, place);
        table.rows()[place] = key >= 0 && dice.percent(40) ? newRow(place, key) : null;
      }
    }
    tables.forEach(DatabaseTable::recordMoment);
  }

  private boolean coin() {
    return dice.percent(50);
  }

  private int places() {
    return story.keyIsPrimary ? story.keys : Math.min(ROWS, story.keys + 1);
  }

  void step() {
    if (resendsLeft > 0 && dice.percent(20)) {
      resendsLeft--;
      resend(dice.oneOf(topicLogs));
      return;
    }
    // A server's clock may step back.
    long now = story.time(topicLogs.isEmpty() && !isRacing() && dice.percent(10) ? 2 : 0);
    if (now != time || restOfMove != null || coin()) {
      commit++;
    }
    time = now;
    if (restOfMove == null) {
      statement(dice.oneOf(tables), dice.below(places()));
    } else {
      restOfMove.run();
      restOfMove = null;
    }
    statements++;
    tables.forEach(DatabaseTable::recordMoment);
  }

  private boolean isRacing() {
    return statements < raceLength;
  }

  private void statement(DatabaseTable wanted, int wantedPlace) {
    int key = keyFor(wanted, wantedPlace);
    if (wanted.rows()[wantedPlace] == null && key >= 0) {
      insert(wanted, newRow(wantedPlace, key));
      return;
    }
    int at = wanted.number() * ROWS + wantedPlace;
    while (tables.get(at / ROWS).rows()[at % ROWS] == null) {
      at = (at + 1) % (tables.size() * ROWS);
    }
    DatabaseTable table = tables.get(at / ROWS);
    int place = at % ROWS;
    if (tables.size() > 1 && dice.percent(40) && move(table, place)) {
      return;
    }
    int roll = dice.below(100);
    int other = roll < 52 && !story.keyIsPrimary ? keyFor(table, place) : -1;
    if (roll < 25) {
      delete(table, place);
    } else if (roll < 37 && mayShift(table)) {
      shiftKeys(table);
    } else {
      update(table, place, other >= 0 ? other : Sent.key(table.rows()[place]));
    }
  }

  /** Returns a key that the row at this place may take, or -1 if there is none. */
  private int keyFor(DatabaseTable table, int place) {
    boolean mayShare = story.sharesKeys && coin();
    int first = story.keyIsPrimary ? place : dice.below(story.keys);
    for (int tried = 0; tried < (story.keyIsPrimary ? 1 : story.keys); tried++) {
      int key = (first + tried) % story.keys;
      if (mayShare ? mayHold(table, key) : tables.stream().noneMatch(each -> each.has(key))) {
        return key;
      }
    }
    return -1;
  }

  /** Two rows of one table can be told apart only by a primary key that their log names. */
  private boolean mayHold(DatabaseTable table, int key) {
    return !table.has(key) || story.identifiesRows(table.logs().get(0));
  }

  /** Moves a row to another table, and returns whether that table had room for it. */
  private boolean move(DatabaseTable from, int place) {
    DatabaseTable to = tables.get((from.number() + 1) % tables.size());
    int key = Sent.key(from.rows()[place]);
    int free =
        IntStream.range(place, place + ROWS)
            .map(each -> each % ROWS)
            .filter(each -> to.rows()[each] == null && (each == place || !story.keyIsPrimary))
            .findFirst()
            .orElse(-1);
    if (free < 0 || !mayHold(to, key)) {
      return false;
    }
    String[] row = coin() ? from.rows()[place].clone() : newRow(free, key);
    row[PK] = Integer.toString(free);
    List<Runnable> halves = new ArrayList<>(2);
    halves.add(() -> insert(to, row));
    halves.add(dice.below(2), () -> delete(from, place));
    halves.get(0).run();
    if (coin()) {
      halves.get(1).run();
    } else {
      restOfMove = halves.get(1);
    }
    story.movesBetweenTables++;
    return true;
  }

  /** Without a primary key, nothing says that a backfilled row is the one that gives up a key. */
  private boolean mayShift(DatabaseTable table) {
    return story.shape.has(Shape.Feed.BACKFILL)
        ? story.identifiesRows(table.logs().get(0))
        : !story.keyIsPrimary;
  }

  /** {@code SET id = id + 1}: a row takes a key that another has yet to give up. */
  private void shiftKeys(DatabaseTable table) {
    for (int place = 0; place < ROWS; place++) {
      if (table.rows()[place] != null) {
        update(table, place, (Sent.key(table.rows()[place]) + 1) % story.keys);
      }
    }
  }

  private String[] newRow(int place, int key) {
    String[] row = new String[Sent.WIDTH];
    row[ID] = Integer.toString(key);
    row[PK] = Integer.toString(place);
    // Whether a delete without an integer version is a dead letter depends on the backfill.
    boolean mayBeNull =
        story.shape.version() != Shape.Version.INTEGER || !story.shape.has(Shape.Feed.BACKFILL);
    row[V] = mayBeNull && dice.percent(4) ? NULL : story.version();
    row[F] = story.shape.filter() ? story.filterValue() : null;
    row[A] = story.value();
    row[B] = dice.percent(30) ? NULL : story.value();
    return row;
  }

  private void insert(DatabaseTable table, String[] row) {
    table.rows()[Sent.place(row)] = row;
    log(table, Sent.Kind.INSERT, row, null);
  }

  private void delete(DatabaseTable table, int place) {
    log(table, Sent.Kind.DELETE, table.rows()[place], null);
    table.rows()[place] = null;
  }

  private void update(DatabaseTable table, int place, int key) {
    String[] before = table.rows()[place];
    String[] row = newRow(place, key);
    for (int column : new int[] {V, F, B}) {
      row[column] = dice.percent(35) ? before[column] : row[column];
    }
    table.rows()[place] = row;
    if (isRacing() && (key != Sent.key(before) || before[V].equals(NULL))) {
      table.logs().get(0).settledAt.put(time, statements + 1);
    }
    if (omitsUnchanged
        && !table.isCaptured()
        && key == Sent.key(before)
        && (before[F] == null || before[F].equals(Sent.PASSES))
        && !row[B].equals(NULL)
        && row[B].equals(before[B])) {
      row = row.clone();
      row[B] = Sent.UNAVAILABLE;
    }
    log(table, Sent.Kind.UPDATE, row, before);
  }

  private void log(DatabaseTable table, Sent.Kind kind, String[] row, String[] before) {
    // Whether the snapshot sees the good row before a bad one is chance, so no result is the right
    // one.
    boolean bad =
        kind != Sent.Kind.DELETE
            && !isRacing()
            && !omitsUnchanged
            && (table.isCaptured() || story.topicNamesPrimaryKey)
            && story.isBad();
    Sent sent = new Sent(kind, row, before, time, commit, bad, 0, table.number());
    table.logOf(Sent.place(row)).records.add(sent);
  }

  /** The connector restarts from an older position, and sends all since then again. */
  private void resend(Journal log) {
    List<Sent> originals = log.records.stream().filter(sent -> sent.resendEnd() == 0).toList();
    int count = Math.min(originals.size(), 1 + dice.below(MOST_RESENT));
    int end = log.records.size() + count;
    for (Sent sent : originals.subList(originals.size() - count, originals.size())) {
      log.records.add(sent.again(end));
    }
  }

  /** Completes a move that is under way, and pins the captured tables. */
  void end() {
    while (restOfMove != null) {
      step();
    }
    tables.stream().filter(DatabaseTable::isCaptured).forEach(this::pin);
  }

  /** Capture lags, so some changes after the pin's LSN precede its time. */
  private void pin(DatabaseTable table) {
    Journal log = table.logs().get(0);
    log.table = table.number();
    log.moments.addAll(table.moments());
    log.lastRacing = Math.min(raceLength, statements);
    log.firstReadable = coin() ? 0 : dice.below(log.lastRacing + 1);
    int next = log.moments.get(log.firstReadable).offset();
    log.pinTime = next == 0 ? Story.START : log.records.get(next - 1).time();
  }

  /** Reads the first table into a backfill's log, each row at a later moment than the last. */
  void backfill(Journal log) {
    int moment = 0;
    for (int place = 0; place < ROWS; place++) {
      while (moment < statements && dice.percent(50)) {
        moment++;
      }
      String[] row = tables.get(0).moments().get(moment).rows()[place];
      if (row != null) {
        log.records.add(Sent.read(row, -1, 0));
      }
    }
  }

  /** Returns the rows that have this key after the last statement. */
  List<String[]> rowsOf(int key) {
    return tables.stream()
        .flatMap(table -> Arrays.stream(table.rows()))
        .filter(Objects::nonNull)
        .filter(row -> Sent.key(row) == key)
        .toList();
  }
}
