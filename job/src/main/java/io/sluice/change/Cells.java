package io.sluice.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * A row's names and values in one array, which crosses the network and reaches the sink without
 * being taken apart. Each cell is two four-byte lengths, the name, and the value.
 */
public final class Cells {
  public static final Cells NONE = new Cells(new byte[0], 0);

  /** In place of a value's length: the column is null, and its cell is to go. */
  public static final int REMOVED = -1;

  /** In place of a value's length: the column's value is not known, and its cell is to stay. */
  public static final int KEPT = -2;

  /**
   * As {@link #REMOVED}, but at the change's own stamp even if its other markers are above that.
   */
  public static final int REMOVED_AT_STAMP = -3;

  private static final int HEADER = 2 * Integer.BYTES;

  private final byte[] bytes;
  private final int count;

  /** Wraps what {@link #bytes} and {@link #count} gave. */
  public Cells(byte[] bytes, int count) {
    this.bytes = bytes;
    this.count = count;
  }

  /** Receives a cell as two ranges of one array. */
  @FunctionalInterface
  public interface Visitor {
    /** The value's length is negative for a column that is removed or kept. */
    void cell(byte[] bytes, int nameOffset, int nameLength, int valueOffset, int valueLength);
  }

  /** Packs cells. It can be used again after {@link #build}. */
  public static final class Builder {
    private static final int USUAL_BYTES = 1024;
    private static final int MOST_KEPT_BYTES = 1 << 20;

    private ByteBuffer packed = ByteBuffer.allocate(USUAL_BYTES);
    private int count;

    /** Adds a column with a value. */
    public Builder put(byte[] name, byte[] value) {
      start(name, 0, name.length, value.length).put(value);
      return this;
    }

    /** Adds a column that is {@link #REMOVED} or {@link #KEPT}. */
    public Builder mark(byte[] name, int how) {
      start(name, 0, name.length, how);
      return this;
    }

    /** Adds a cell that was visited. */
    public void copy(byte[] bytes, int name, int nameLength, int value, int valueLength) {
      start(bytes, name, nameLength, valueLength).put(bytes, value, Math.max(0, valueLength));
    }

    private ByteBuffer start(byte[] bytes, int name, int nameLength, int valueLength) {
      int size = HEADER + nameLength + Math.max(0, valueLength);
      if (packed.remaining() < size) {
        packed = ByteBuffer.allocate(2 * packed.position() + size).put(packed.flip());
      }
      count++;
      return packed.putInt(nameLength).putInt(valueLength).put(bytes, name, nameLength);
    }

    /** Forgets what was added. */
    public void clear() {
      packed =
          packed.capacity() > MOST_KEPT_BYTES ? ByteBuffer.allocate(USUAL_BYTES) : packed.clear();
      count = 0;
    }

    public Cells build() {
      Cells cells = new Cells(Arrays.copyOf(packed.array(), packed.position()), count);
      clear();
      return cells;
    }
  }

  public byte[] bytes() {
    return bytes;
  }

  public int count() {
    return count;
  }

  /** Visits the cells in the order they were packed. */
  public void forEach(Visitor visitor) {
    ByteBuffer packed = ByteBuffer.wrap(bytes);
    int at = 0;
    while (at < bytes.length) {
      int nameLength = packed.getInt(at);
      int valueLength = packed.getInt(at + Integer.BYTES);
      int name = at + HEADER;
      visitor.cell(bytes, name, nameLength, name + nameLength, valueLength);
      at = name + nameLength + Math.max(0, valueLength);
    }
  }

  /** Returns the names of its columns. */
  public Set<String> names() {
    Set<String> names = new LinkedHashSet<>();
    forEach(
        (packed, name, nameLength, value, valueLength) ->
            names.add(new String(packed, name, nameLength, UTF_8)));
    return names;
  }

  /** Returns whether it sets or removes the same columns as the other, in the same order. */
  public boolean overwrites(Cells other) {
    if (count != other.count) {
      return false;
    }
    ByteBuffer mine = ByteBuffer.wrap(bytes);
    ByteBuffer theirs = ByteBuffer.wrap(other.bytes);
    while (mine.hasRemaining()) {
      int myEnd = mine.getInt() + mine.position() + Integer.BYTES;
      int theirEnd = theirs.getInt() + theirs.position() + Integer.BYTES;
      int myValue = mine.getInt();
      int theirValue = theirs.getInt();
      if (myValue == KEPT
          || !Arrays.equals(
              bytes, mine.position(), myEnd, other.bytes, theirs.position(), theirEnd)) {
        return false;
      }
      mine.position(myEnd + Math.max(0, myValue));
      theirs.position(theirEnd + Math.max(0, theirValue));
    }
    return true;
  }

  /** Returns a hash of the content that does not depend on the order of the cells. */
  public long digest() {
    long[] sum = {0};
    forEach(
        (packed, name, nameLength, value, valueLength) ->
            sum[0] +=
                Hashes.of(packed, name - HEADER, HEADER + nameLength + Math.max(0, valueLength)));
    return sum[0];
  }

  /** Returns a hash of its columns' names that does not depend on their order. */
  public long namesDigest() {
    long[] sum = {1};
    forEach(
        (packed, name, nameLength, value, valueLength) ->
            sum[0] += Hashes.of(packed, name, nameLength));
    return sum[0];
  }

  /** Returns whether any column is {@link #KEPT}. */
  public boolean hasKept() {
    return has(KEPT);
  }

  private boolean has(int mark) {
    boolean[] found = {false};
    forEach((packed, name, nameLength, value, valueLength) -> found[0] |= valueLength == mark);
    return found[0];
  }

  /** Returns cells that also remove what an earlier change removes and these do not name. */
  public Cells withRemovalsOf(Cells earlier) {
    if (!earlier.has(REMOVED)) {
      return this;
    }
    Set<String> own = names();
    Builder cells = new Builder();
    forEach(cells::copy);
    earlier.forEach(
        (packed, name, nameLength, value, valueLength) -> {
          if (valueLength == REMOVED
              && !own.contains(new String(packed, name, nameLength, UTF_8))) {
            cells.copy(packed, name, nameLength, value, valueLength);
          }
        });
    return cells.build();
  }

  /** Returns the cells that have a value. */
  public Cells onlyValues() {
    Builder cells = new Builder();
    forEach(
        (packed, name, nameLength, value, valueLength) -> {
          if (valueLength >= 0) {
            cells.copy(packed, name, nameLength, value, valueLength);
          }
        });
    return cells.build();
  }

  /**
   * Returns these cells, with the former value of each column that is {@link #KEPT} and had one.
   */
  public Cells completedFrom(Cells former) {
    Map<String, byte[]> values = new HashMap<>();
    former
        .onlyValues()
        .forEach(
            (packed, name, nameLength, value, valueLength) ->
                values.put(
                    new String(packed, name, nameLength, UTF_8),
                    Arrays.copyOfRange(packed, value, value + valueLength)));
    Builder cells = new Builder();
    forEach(
        (packed, name, nameLength, value, valueLength) -> {
          byte[] known =
              valueLength == KEPT ? values.get(new String(packed, name, nameLength, UTF_8)) : null;
          if (known == null) {
            cells.copy(packed, name, nameLength, value, valueLength);
          } else {
            cells.put(Arrays.copyOfRange(packed, name, name + nameLength), known);
          }
        });
    return cells.build();
  }

  /** Returns where in {@link #bytes} each cell starts, and after those where the last one ends. */
  public int[] starts() {
    ByteBuffer packed = ByteBuffer.wrap(bytes);
    int[] starts = new int[count + 1];
    for (int cell = 0; cell < count; cell++) {
      int at = starts[cell];
      starts[cell + 1] =
          at + HEADER + packed.getInt(at) + Math.max(0, packed.getInt(at + Integer.BYTES));
    }
    return starts;
  }

  /** Compares the bytes of the names of the cells that start there. */
  public int compareNames(int one, int other) {
    ByteBuffer packed = ByteBuffer.wrap(bytes);
    return Arrays.compareUnsigned(
        bytes,
        one + HEADER,
        one + HEADER + packed.getInt(one),
        bytes,
        other + HEADER,
        other + HEADER + packed.getInt(other));
  }
}
