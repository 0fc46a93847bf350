package io.sluice.version;

import io.sluice.change.Content;
import io.sluice.change.Op;
import io.sluice.change.Publication;

/**
 * A database's change as state keeps it, so that it can be written again at a higher timestamp.
 *
 * @param input a hash of the input's name and steps, since its place in {@code from} may change
 */
@SuppressWarnings("ArrayRecordComponent")
public record SavedChange(long input, Op op, Content content, long time, byte[] origin) {
  /** Returns roughly how much of the heap its values take. */
  public long bytes() {
    Publication parts = content.publication();
    return (long) content.cells().bytes().length
        + origin.length
        + (parts == null ? 0 : parts.row().length);
  }
}
