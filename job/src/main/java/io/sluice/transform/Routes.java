package io.sluice.transform;

import io.sluice.change.Counters;
import io.sluice.change.DeclaredColumn;
import io.sluice.change.Deferred;
import io.sluice.config.KafkaSpec;
import io.sluice.config.Pipeline;
import io.sluice.config.TableSpec;
import io.sluice.lookup.Askers;
import io.sluice.steps.HiddenColumns;
import io.sluice.steps.StepPlans;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * What a feed's readers need to know to turn its events into changes.
 *
 * @param declared the columns of every feed that declares them, by feed, and of the look-ups that
 *     are to be asked
 */
public record Routes(
    Pipeline pipeline, String feed, Map<String, List<DeclaredColumn>> declared, StepPlans steps)
    implements Serializable {

  /** Returns a router for one thread, which waits for each look-up, and fails if it is away. */
  public Router open(Counters counters) {
    return open(counters, new Askers(declared.keySet(), false, counters));
  }

  /** Returns a router for a source of the job, which emits a {@link Deferred} for each wait. */
  public Router openInJob(Counters counters) {
    return open(counters, new Askers(declared.keySet(), true, counters));
  }

  private Router open(Counters counters, Askers askers) {
    HiddenColumns hidden = HiddenColumns.of(pipeline, feed);
    List<TableRoute> tables = new ArrayList<>();
    LetterProtector protector =
        new LetterProtector(pipeline, feed, declared.getOrDefault(feed, List.of()));
    for (TableSpec table : pipeline.tablesOf(feed)) {
      List<DeclaredColumn> columns =
          table.inputs().stream()
              // A database's spelling comes before a schema's or the file's.
              .sorted(Comparator.comparing(input -> input.source() instanceof KafkaSpec))
              .flatMap(input -> declared.getOrDefault(input.feed(), List.of()).stream())
              .toList();
      List<InputRoute> inputs =
          table.inputs().stream()
              .filter(input -> input.feed().equals(feed))
              .map(
                  input ->
                      new InputRoute(
                          pipeline.tables().indexOf(table),
                          table,
                          input,
                          columns,
                          steps.open(table, input, counters, askers::of),
                          protector,
                          hidden,
                          counters))
              .toList();
      tables.add(new TableRoute(table.name(), inputs, counters));
    }
    return new Router(tables, askers, protector);
  }
}
