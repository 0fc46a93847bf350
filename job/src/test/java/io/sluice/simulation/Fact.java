package io.sluice.simulation;

/** What one record means for one key. */
final class Fact {
  static final int ALL_COLUMNS = (1 << Sent.WIDTH) - 1;

  /** The offset of a row that was there at the pin. */
  static final int AT_PIN = -1;

  static final int NO_SOURCE_ROW = -1;

  final int log;
  final int offset;
  final int key;
  final Sent sent;
  final boolean delete;

  /** What a reader sees of it; null where there is no cell. */
  final String[] cells = new String[Sent.WIDTH];

  /** Numbers its database table and, where the log names it, its primary key. */
  int sourceRow = NO_SOURCE_ROW;

  /** In patch its input, as only source rows of one input stand in for one another. Else 0. */
  int group;

  /** Whether it is a delete of the whole row. */
  boolean erases;

  Force force = Force.BINDING;

  /** The columns that it sets or removes, as bits. */
  int touches = ALL_COLUMNS;

  /** Whether it reaches all of them at once. */
  boolean atomic = true;

  /** Whether it is newer than all before it in its log, whatever its time. */
  boolean followsLog;

  /** Whether it has a version, and only ties with versions that are no higher have moved it. */
  boolean tiesOnly;

  /** Whether the snapshot may have read it ahead of the stream. */
  boolean races;

  /** Whether it is what the old writer of an adopted table left. */
  boolean adopted;

  /**
   * Whether state lacks its cells in a patch, as the job did not read it with the present steps.
   */
  boolean unsaved;

  /** Whether it is a dead letter that the last replay has removed. */
  boolean settled;

  /** Whether it is a dead letter, which counts only once it is replayed. */
  boolean letter;

  /** The value of its version column, or -1. */
  long version;

  /** Its {@code t} in the manual. */
  long time;

  /** The span in which ties leave it. Facts whose spans meet have no order across logs. */
  long earliest;

  long latest;

  /** Its bit in the sets of its key's facts, and the set of those that are older. */
  long bit;

  long older;

  enum Force {
    /** The table must reflect it. */
    BINDING,
    /** It may take effect, or not. */
    OPTIONAL,
    /** It must have no effect. */
    VOID
  }

  Fact(int log, int offset, int key, Sent sent, boolean delete) {
    this.log = log;
    this.offset = offset;
    this.key = key;
    this.sent = sent;
    this.delete = delete;
  }

  boolean isNewerThan(Fact other) {
    return (older & other.bit) != 0;
  }

  /** Returns whether the two are of different source rows, of which the HBase row shows one. */
  boolean isRivalOf(Fact other) {
    return sourceRow != other.sourceRow
        && sourceRow != NO_SOURCE_ROW
        && other.sourceRow != NO_SOURCE_ROW
        && group == other.group;
  }

  boolean isBackfilled() {
    return sent.kind() == Sent.Kind.SNAPSHOT && offset != AT_PIN;
  }

  /** Returns whether it is among the records before these offsets. */
  boolean isBefore(int[] offsets) {
    return offset < offsets[log];
  }

  /** Returns whether a checkpoint at these offsets vouches for it. */
  boolean isDue(int[] offsets) {
    return force == Force.BINDING && isBefore(offsets) && sent.resendEnd() <= offsets[log];
  }

  @Override
  public String toString() {
    return "%s of log %d offset %d, %s, in %d..%d"
            .formatted(delete ? "delete" : Sent.text(cells), log, offset, force, earliest, latest)
        + (sourceRow == NO_SOURCE_ROW ? "" : ", source row " + sourceRow)
        + (letter ? ", a dead letter" : "");
  }
}
