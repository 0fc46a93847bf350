package io.sluice.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * One change of one key.
 *
 * @param table the table's place in the pipeline
 * @param input the input's place in the table's {@code from}
 * @param rowKey in a history, the prefix of the key's rows
 * @param time the commit or record time in epoch milliseconds
 * @param origin the stored spelling of its {@link Origin}
 * @param ifUnordered what it becomes if it follows its log, and its log has no stamp for the key;
 *     or if it has a stamp and needs a row to merge into, and the key has had none
 */
@SuppressWarnings("ArrayRecordComponent")
public record Change(
    int table,
    int input,
    byte[] rowKey,
    Op op,
    Content content,
    Claim claim,
    long time,
    byte[] origin,
    @Nullable DeadLetter ifUnordered)
    implements Item {

  public boolean isDelete() {
    return op == Op.DELETE;
  }

  public Effect effect() {
    return content.effect();
  }

  public Cells cells() {
    return content.cells();
  }

  /** Returns its cell timestamp, which is final once the version rules have seen it. */
  public long stamp() {
    return claim.stamp();
  }

  /** Returns its offset in its Kafka partition, or -1 if its origin ends in no number. */
  public long offset() {
    String text = new String(origin, UTF_8);
    return NumberUtils.toLong(text.substring(text.lastIndexOf('@') + 1), -1);
  }

  /** Returns whether a table with that TTL hides its cells as soon as they are written. */
  public boolean isExpired(@Nullable Duration ttl) {
    boolean writes = effect() != Effect.ERASE && effect() != Effect.CLEAR;
    return ttl != null && writes && stamp() < System.currentTimeMillis() - ttl.toMillis();
  }

  /** Returns this change with the stamp that the version rules gave it. */
  public Change stamped(long stamp) {
    return stamp == claim.stamp()
        ? this
        : new Change(table, input, rowKey, op, content, claim.at(stamp), time, origin, null);
  }

  /** Returns this change without the bytes that only its topic needs. */
  public Change unpublished() {
    return content.publication() == null
        ? this
        : new Change(table, input, rowKey, op, content.with(null), claim, time, origin, null);
  }

  /** Returns this change with the markers that the version rules gave it. */
  public Change with(Effect effect, Cells cells, long clearedAt) {
    Content marked =
        new Content(
            effect, cells, content.digest(), clearedAt, content.publication(), content.foreign());
    return new Change(table, input, rowKey, op, marked, claim, time, origin, null);
  }

  /** Returns this change with the old writer's cells that it removes. */
  public Change removing(List<CellVersion> foreign) {
    return new Change(
        table, input, rowKey, op, content.removing(foreign), claim, time, origin, null);
  }
}
