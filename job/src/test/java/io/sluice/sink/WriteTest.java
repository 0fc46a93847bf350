package io.sluice.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.change.Cells;
import io.sluice.change.Change;
import io.sluice.change.Claim;
import io.sluice.change.Content;
import io.sluice.change.Effect;
import io.sluice.change.Op;
import org.junit.jupiter.api.Test;

class WriteTest {
  private static final byte[] KEY = {1};

  private static Write overwrite(long stamp, String column, String removed) {
    Cells.Builder cells = new Cells.Builder().put(column.getBytes(UTF_8), KEY);
    if (removed != null) {
      cells.mark(removed.getBytes(UTF_8), Cells.REMOVED);
    }
    Content content = new Content(Effect.OVERWRITE, cells.build(), stamp);
    Claim claim = new Claim(0, stamp, Claim.NO_VERSION, Claim.NO_OWNER, null);
    return new Write(new Change(0, 0, KEY, Op.UPSERT, content, claim, stamp, KEY, null), KEY);
  }

  @Test
  void aChangeTakesOverTheColumnMarkersOfThoseThatItSupersedes() {
    Write write = overwrite(1, "a", "b");
    write.absorb(overwrite(2, "c", "a"), superseded -> {});
    write.absorb(overwrite(3, "c", null), superseded -> {});

    assertThat(write.changes()).hasSize(1);
    Cells cells = write.changes().get(0).cells();
    assertThat(cells.names()).containsExactlyInAnyOrder("a", "b", "c");
    assertThat(cells.onlyValues().names()).containsExactly("c");
  }
}
