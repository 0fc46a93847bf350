package io.sluice.mend;

import static java.util.Objects.requireNonNull;

import io.sluice.change.Change;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A change for which the caller looks at the row before {@link MendRule} does. */
public interface Errand {
  int ROWS_AT_ONCE = 100;

  /** Returns the change whose row is to be read. */
  Change change();

  /**
   * Returns what to write given that row, or null for nothing. It is asked again if the row has
   * changed before the write, or if {@link #change} now gives another row's.
   */
  @Nullable Wanted plan(Held held);

  /** Hears what became of the write. */
  void done(Mend.Outcome outcome);

  /** Runs errands in batches, and those of one row in their order. */
  static void runAll(Mender mender, List<? extends Errand> errands) {
    Map<ByteBuffer, Deque<Errand>> byRow = new LinkedHashMap<>();
    Consumer<Errand> enqueue =
        errand ->
            byRow
                .computeIfAbsent(
                    ByteBuffer.wrap(mender.rule().rowKey(errand.change())),
                    row -> new ArrayDeque<>())
                .add(errand);
    errands.forEach(enqueue);
    while (!byRow.isEmpty()) {
      List<byte[]> rows =
          byRow.keySet().stream().limit(ROWS_AT_ONCE).map(ByteBuffer::array).toList();
      List<Held> read = mender.read(rows);
      List<Deque<Errand>> planned = new ArrayList<>();
      List<Mend> mends = new ArrayList<>();
      List<Held> judged = new ArrayList<>();
      for (int i = 0; i < rows.size(); i++) {
        Deque<Errand> queue = requireNonNull(byRow.get(ByteBuffer.wrap(rows.get(i))));
        Wanted wanted = queue.element().plan(read.get(i));
        if (wanted == null) {
          queue.remove();
        } else if (!Arrays.equals(mender.rule().rowKey(wanted.change()), rows.get(i))) {
          enqueue.accept(queue.remove());
        } else {
          planned.add(queue);
          mends.add(mender.rule().decide(wanted, read.get(i)));
          judged.add(read.get(i));
        }
      }
      List<Mend> written = mender.write(mends, judged);
      for (int i = 0; i < written.size(); i++) {
        // Each change that gets in between raises the row's stamp, so the attempts soon end.
        if (written.get(i).outcome() != Mend.Outcome.BUSY) {
          // A write that another writer's newer cell hides in part has not made its row.
          Mend mend = written.get(i);
          boolean hidden = mend.covered() && mend.write() != null && !mend.write().repair();
          planned.get(i).remove().done(hidden ? Mend.Outcome.OTHERS : mend.outcome());
        }
      }
      rows.forEach(
          row ->
              byRow.computeIfPresent(
                  ByteBuffer.wrap(row), (key, queue) -> queue.isEmpty() ? null : queue));
    }
  }
}
