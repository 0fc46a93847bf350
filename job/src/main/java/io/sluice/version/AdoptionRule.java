package io.sluice.version;

import io.sluice.change.CellVersion;
import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Effect;
import io.sluice.change.Hashes;
import io.sluice.change.Row;
import io.sluice.config.KafkaSpec;
import io.sluice.config.StampKind;
import io.sluice.config.TableSpec;
import io.sluice.config.VersionSpec;
import io.sluice.version.ExistingRow.Kind;
import io.sluice.version.ExistingRow.Version;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Orders a change against what the old writer of an adopted table left in its row. Those cells have
 * the time at which they were written, which says little of their age.
 */
public final class AdoptionRule {
  /** State's entry for the old writer: the stamp from which changes are newer than its row. */
  private static final long OLD_WRITER = Hashes.of("old writer");

  /** The same where its row had a version, so that all lower stamps are known to be older. */
  private static final long OLD_VERSION = Hashes.of("old writer's version");

  // The records that the job leaves in a row, beside those of its own timestamps.
  private static final String LIFTED = "lifted";
  private static final String NEWER_FROM = "newer";
  private static final String VERSION = "version";

  private final TableSpec table;
  private final long cutOver;
  private final boolean patch;

  /** How a change compares with the old writer's row. */
  public enum Order {
    NEWER,
    OLDER,
    /** It was sent before the old writer wrote the row, and no version tells them apart. */
    UNKNOWN
  }

  public AdoptionRule(TableSpec table, long cutOver) {
    this.table = table;
    this.cutOver = table.layout().adopt() ? cutOver : 0;
    this.patch = table.mode() == TableSpec.Mode.PATCH;
  }

  /** Returns whether the old writer's cells may be in the way of a stamp. */
  public boolean mayCover(long stamp) {
    return cutOver > 0 && stamp <= cutOver;
  }

  /** Returns up to which timestamp the old writer's cells may lie above a stamp; or 0. */
  long covers(long stamp) {
    return mayCover(stamp) ? cutOver : 0;
  }

  /**
   * Returns the old writer's cells and markers that would hide a part of a write, or outlive it.
   */
  public List<Version> inTheWay(Change write, ExistingRow row, KeyVersions state) {
    boolean wholeRow =
        !table.layout().shared()
            && write.effect() != Effect.MERGE
            && write.effect() != Effect.CLEAR;
    Set<String> named = new HashSet<>();
    Set<String> set = new HashSet<>();
    write
        .cells()
        .forEach(
            (bytes, name, nameLength, value, length) -> {
              String column = new String(bytes, name, nameLength, StandardCharsets.UTF_8);
              if (length != Cells.KEPT) {
                named.add(column);
              }
              if (length >= 0) {
                set.add(column);
              }
            });
    return row.versions().stream()
        .filter(version -> version.timestamp() >= write.stamp() && isForeign(version, row, state))
        .filter(
            version ->
                switch (version.kind()) {
                  // A patch's cell at its very stamp is from before a crash, and is written over.
                  case VALUE ->
                      wholeRow
                          || (named.contains(version.column())
                              && !(patch && version.timestamp() == write.stamp()));
                  case COLUMN_MARKER -> set.contains(version.column());
                  case FAMILY_MARKER -> !set.isEmpty();
                  case VERSION_MARKER -> false;
                })
        .toList();
  }

  /** Returns the timestamp of the old writer's last delete of a row or a column; or -1. */
  long deletedAt(ExistingRow row, KeyVersions state) {
    return highestMarker(
        row.versions().stream()
            .filter(marker -> marker.kind() != Kind.VERSION_MARKER && isForeign(marker, row, state))
            .toList());
  }

  private boolean isForeign(Version version, ExistingRow row, KeyVersions state) {
    long timestamp = version.timestamp();
    if (timestamp > cutOver || ownTimestamps(row).anyMatch(own -> own == timestamp)) {
      return false;
    }
    LogEntry winner = state.winner();
    long written =
        winner != null && (patch || takenFrom(state) > 0)
            ? Math.max(winner.stamp(), state.floor())
            : -1;
    if (timestamp > Math.max(written, Math.max(row.stamp(), row.erasedAt()))) {
      return true;
    }
    // A patch leaves the old writer's other columns below its own timestamp.
    return patch
        && timestamp != row.stamp()
        && timestamp != row.erasedAt()
        && timestamp != state.floor()
        && state.logs().stream().noneMatch(entry -> entry.stamp() == timestamp)
        && state.inputs().stream()
            .noneMatch(
                input ->
                    input.clearedAt() == timestamp
                        || (version.kind() != Kind.FAMILY_MARKER
                            && input.columns().contains(version.column())));
  }

  /**
   * Returns a write that leaves a record of its timestamp: a marker for that timestamp alone, on a
   * column that cannot exist. After a crash, nothing else tells a patch's cells or a delete from
   * the old writer's. A patch may replace the old writer's version and leave its other cells, so it
   * also records that version, and the stamp from which changes are newer than those cells.
   */
  Change recorded(Change write, ExistingRow row, KeyVersions state) {
    if (!patch && !write.isDelete()) {
      return write;
    }
    List<CellVersion> markers = new ArrayList<>(write.content().foreign());
    LongStream.of(write.stamp(), write.content().clearedAt())
        .filter(timestamp -> timestamp > 0)
        .distinct()
        .forEach(at -> markers.add(new CellVersion(table.layout().family(), Row.UNNAMED, at)));
    long takenFrom = takenFrom(state);
    if (patch && takenFrom > 0 && records(row, NEWER_FROM).noneMatch(at -> at == takenFrom)) {
      markers.add(recordOf(NEWER_FROM, takenFrom));
    }
    Instant version = patch && showsOldVersion(row) ? oldVersion(write, row) : null;
    if (version != null
        && version.toEpochMilli() > 0
        && records(row, VERSION).findAny().isEmpty()) {
      markers.add(recordOf(VERSION, version.toEpochMilli()));
    }
    return write.removing(markers);
  }

  /** Returns a key's state with what a patch has {@link #recorded}, which a crash may have lost. */
  KeyVersions withRecordedTakeover(ExistingRow row, KeyVersions state) {
    if (!patch || cutOver == 0 || takenFrom(state) > 0) {
      return state;
    }
    long entry = records(row, VERSION).findAny().isPresent() ? OLD_VERSION : OLD_WRITER;
    return state.with(new InputEntry(entry, records(row, NEWER_FROM).min().orElse(0), Set.of()));
  }

  private boolean showsOldVersion(ExistingRow row) {
    VersionSpec version = table.version();
    return version != null && !showsOwnCell(row, version.column());
  }

  /** Returns whether the cell that a reader sees in a column is the job's. */
  private boolean showsOwnCell(ExistingRow row, String column) {
    return row.versions().stream()
        .filter(cell -> cell.kind() == Kind.VALUE && cell.column().equalsIgnoreCase(column))
        .max(Comparator.comparingLong(Version::timestamp))
        .filter(cell -> !isForeign(cell, row, KeyVersions.NONE))
        .isPresent();
  }

  /** Returns the old writer's version as a patch has recorded it, or else the row's. */
  private @Nullable Instant oldVersion(Change change, ExistingRow row) {
    if (table.stamps() != StampKind.TIME_VERSION) {
      return null;
    }
    OptionalLong recorded = records(row, VERSION).max();
    return recorded.isPresent()
        ? Instant.ofEpochMilli(recorded.getAsLong())
        : row.timeVersion(table, table.inputs().get(change.input()));
  }

  /** Returns a write with the record that it is above its stamp, for the old writer's delete. */
  Change recordedAsLifted(Change write) {
    List<CellVersion> markers = new ArrayList<>(write.content().foreign());
    markers.add(recordOf(LIFTED, write.stamp()));
    return write.removing(markers);
  }

  /** Returns the timestamp of the last write that is {@link #recordedAsLifted}; or 0. */
  long liftedTo(ExistingRow row) {
    return records(row, LIFTED).max().orElse(0);
  }

  /** A record names its cut-over, since the old writer may run again before another. */
  private CellVersion recordOf(String kind, long timestamp) {
    return new CellVersion(table.layout().family(), Row.UNNAMED + kind + "@" + cutOver, timestamp);
  }

  private LongStream records(ExistingRow row, String kind) {
    return row.versions().stream()
        .filter(each -> isRecord(each) && each.cell().equals(recordOf(kind, each.timestamp())))
        .mapToLong(Version::timestamp);
  }

  /**
   * Returns a patch that is older than the old writer's row. If it removes columns for its input's
   * delete, and that is newer than the row, it removes the old writer's cells of them too.
   */
  Change clearing(Change write, ExistingRow row, KeyVersions state) {
    long clearedAt = write.content().clearedAt();
    if (clearedAt <= write.stamp()) {
      return write;
    }
    Cells.Builder removed = new Cells.Builder();
    write
        .cells()
        .forEach(
            (bytes, name, nameLength, value, length) -> {
              if (length == Cells.REMOVED) {
                removed.copy(bytes, name, nameLength, value, length);
              }
            });
    Change delete = write.with(Effect.CLEAR, removed.build(), 0).stamped(clearedAt);
    List<Version> inTheWay = inTheWay(delete, row, state);
    return inTheWay.isEmpty() || order(delete, row, inTheWay, state) != Order.NEWER
        ? write
        : write.removing(inTheWay.stream().map(Version::cell).toList());
  }

  /** Returns the timestamps of the row's {@link #recorded} writes. */
  static LongStream ownTimestamps(ExistingRow row) {
    return row.versions().stream()
        .filter(version -> isRecord(version) && version.cell().qualifier().equals(Row.UNNAMED))
        .mapToLong(Version::timestamp);
  }

  private static boolean isRecord(Version version) {
    return version.kind() == Kind.VERSION_MARKER
        && version.cell().qualifier().startsWith(Row.UNNAMED);
  }

  /** Compares a change with the cells that are in its way, of which there is at least one. */
  Order order(Change change, ExistingRow row, List<Version> inTheWay, KeyVersions state) {
    long takenFrom = takenFrom(state);
    if (takenFrom > 0 && (!patch || change.stamp() >= takenFrom)) {
      return Order.NEWER;
    }
    // The job goes on to read all that follows, and most sources begin where the old writer ended.
    boolean unseen =
        !(table.inputs().get(change.input()).source() instanceof KafkaSpec topics)
            || topics.start() != KafkaSpec.Position.EARLIEST;
    if (takenFrom > 0 && state.ofInput(OLD_VERSION).clearedAt() > 0) {
      return Order.OLDER;
    }
    Order order = takenFrom == 0 ? order(change, row, inTheWay) : byTime(change, inTheWay);
    return order == Order.UNKNOWN && unseen ? Order.NEWER : order;
  }

  /** Compares them by what the change and the row alone show. */
  public Order order(Change change, ExistingRow row, List<Version> inTheWay) {
    Instant version = oldVersion(change, row);
    if (version != null && version.toEpochMilli() != change.stamp()) {
      return version.toEpochMilli() < change.stamp() ? Order.NEWER : Order.OLDER;
    }
    // The old writer got as far as the message that it stored, so the later ones are newer.
    boolean shows =
        row.shows(table, change)
            && !(patch
                && change.cells().names().stream().anyMatch(name -> showsOwnCell(row, name)));
    boolean isStored = shows || (version != null && change.isDelete());
    return isStored ? Order.NEWER : byTime(change, inTheWay);
  }

  private static Order byTime(Change change, List<Version> inTheWay) {
    return inTheWay.stream().allMatch(cell -> cell.timestamp() < change.time())
        ? Order.NEWER
        : Order.UNKNOWN;
  }

  /** Returns a key's state after a change that is newer than the old writer's row. */
  KeyVersions takenOver(Change change, ExistingRow row, KeyVersions state) {
    if (takenFrom(state) > 0) {
      return state;
    }
    Instant version = oldVersion(change, row);
    long from = Math.min(change.stamp(), version == null ? cutOver : version.toEpochMilli() + 1);
    return state.with(
        new InputEntry(version == null ? OLD_WRITER : OLD_VERSION, Math.max(1, from), Set.of()));
  }

  /** Returns the stamp from which changes are newer than the old row; 0 until one has been. */
  static long takenFrom(KeyVersions state) {
    return Math.max(state.ofInput(OLD_WRITER).clearedAt(), state.ofInput(OLD_VERSION).clearedAt());
  }

  /**
   * Returns a write that shows whole. It removes each cell in its way by a marker for that
   * timestamp alone, which hides nothing later, and goes above the markers, as nothing can go
   * below.
   *
   * @param lowest the lowest timestamp that it may get
   */
  public static Change over(Change write, ExistingRow row, List<Version> inTheWay, long lowest) {
    long timestamp = Math.max(Math.max(write.stamp(), lowest), highestMarker(inTheWay) + 1);
    // A marker for one timestamp, also one that is still on its way, hides a later put there too.
    Set<Long> taken =
        row.versions().stream()
            .filter(version -> version.kind() == Kind.VERSION_MARKER || inTheWay.contains(version))
            .filter(version -> !isRecord(version))
            .map(Version::timestamp)
            .collect(Collectors.toSet());
    while (taken.contains(timestamp)) {
      timestamp++;
    }
    List<CellVersion> removed =
        inTheWay.stream().filter(cell -> cell.kind() == Kind.VALUE).map(Version::cell).toList();
    return write.stamped(timestamp).removing(removed);
  }

  static long highestMarker(List<Version> versions) {
    return versions.stream()
        .filter(version -> version.kind() != Kind.VALUE)
        .mapToLong(Version::timestamp)
        .max()
        .orElse(-1);
  }
}
