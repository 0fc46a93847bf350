package io.sluice.simulation;

import java.util.Arrays;

/** Reads a captured table row by row, each as it is at that moment, while it goes on changing. */
final class Snapshot {
  private final Story story;
  private final Dice dice;
  private final Journal log;
  private final int[] firstReadAt = new int[DatabaseTable.ROWS];
  private int moment;

  /** How many rows of its chunk had been read at the last checkpoint. */
  private int chunkRows;

  Snapshot(Story story, Dice dice, Journal log) {
    this.story = story;
    this.dice = dice;
    this.log = log;
    Arrays.fill(firstReadAt, -1);
  }

  /** Returns the row at a negative offset, or null if that primary key has none just now. */
  Sent read(int offset) {
    int pk = offset + DatabaseTable.ROWS;
    moment = Math.max(moment, log.firstReadable);
    // The source lets the pin's time pass before it reads.
    moment = Math.max(moment, log.settledAt.getOrDefault(log.pinTime, 0));
    while (moment < log.lastRacing && dice.percent(40)) {
      moment++;
    }
    if (firstReadAt[pk] < 0 || mayDifferOnSecondReading()) {
      firstReadAt[pk] = moment;
    }
    String[] row = log.moments.get(firstReadAt[pk]).rows()[pk];
    if (row == null) {
      return null;
    }
    return Sent.read(row, log.pinTime, log.table);
  }

  /** A history keeps a first reading unless the second has its row key, and so replaces it. */
  private boolean mayDifferOnSecondReading() {
    return story.shape.mode() != Shape.Mode.HISTORY
        || (story.shape.order() == Shape.Version.NONE
            && story.keyIsPrimary
            && story.tick > 1
            && log.pinTime == Story.START);
  }

  void checkpoint() {
    chunkRows = dice.below(DatabaseTable.ROWS);
  }

  /** A chunk that a failure interrupts is read again from its start. */
  int restore(int offset) {

    return offset < 0 ? Math.max(-DatabaseTable.ROWS, offset - chunkRows) : offset;
  }
}
