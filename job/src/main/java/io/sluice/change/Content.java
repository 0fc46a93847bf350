package io.sluice.change;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a change writes.
 *
 * @param digest a hash of its columns by which a repeat is known; for a history row from Kafka, the
 *     one that ends its row key
 * @param clearedAt the stamp of its column markers if that is above its own, else 0
 * @param publication null unless its table has {@code publish}
 * @param foreign the old writer's cells that it removes from a row of an adopted table
 */
public record Content(
    Effect effect,
    Cells cells,
    long digest,
    long clearedAt,
    @Nullable Publication publication,
    List<CellVersion> foreign) {

  /** Content that finds no other writer's cell in its way. */
  public Content(
      Effect effect, Cells cells, long digest, long clearedAt, @Nullable Publication publication) {
    this(effect, cells, digest, clearedAt, publication, List.of());
  }

  /** Content that is not published. */
  public Content(Effect effect, Cells cells, long digest, long clearedAt) {
    this(effect, cells, digest, clearedAt, null);
  }

  /** Content whose markers have the change's own stamp. */
  public Content(Effect effect, Cells cells, long digest) {
    this(effect, cells, digest, 0);
  }

  /** Returns the same with another publication, or with none. */
  public Content with(@Nullable Publication other) {
    return new Content(effect, cells, digest, clearedAt, other, foreign);
  }

  /** Returns the same with the old writer's cells that it removes. */
  public Content removing(List<CellVersion> versions) {
    return new Content(effect, cells, digest, clearedAt, publication, versions);
  }
}
