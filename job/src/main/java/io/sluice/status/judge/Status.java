package io.sluice.status.judge;

import io.sluice.config.Pipeline;
import io.sluice.status.collect.Checkpoints;
import io.sluice.status.collect.Job;
import io.sluice.status.collect.Observation;
import io.sluice.status.collect.Span;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a pipeline is doing. A figure that is not known is NaN.
 *
 * @param windowSeconds the time that rates and shares were measured over
 * @param tables none unless every subtask has reported, since a part would not add up
 */
public record Status(
    Job job,
    double windowSeconds,
    Bottleneck bottleneck,
    List<SourceStatus> sources,
    List<TableStatus> tables,
    List<TaskLoad> tasks,
    SinkStatus sink,
    @Nullable Checkpoints checkpoints,
    List<String> warnings,
    List<String> incompleteTables) {

  public static Status of(Pipeline pipeline, Observation seen) {
    List<SourceStatus> sources =
        pipeline.inputs().stream().map(input -> Sources.of(input, seen)).toList();
    List<Span> whole = seen.silent().isEmpty() ? seen.spans() : List.of();
    List<TableStatus> tables =
        pipeline.tables().stream()
            .flatMap(table -> TableStatus.of(table.name(), whole).stream())
            .toList();
    List<TaskLoad> tasks = seen.spans().stream().map(TaskLoad::of).toList();
    SinkStatus sink = SinkStatus.of(seen.spans());
    return new Status(
        seen.job(),
        seen.spans().stream().mapToDouble(Span::seconds).min().orElse(Double.NaN),
        new Diagnosis(pipeline, seen, sources, tables, tasks, sink).bottleneck(),
        sources,
        tables,
        tasks,
        sink,
        seen.checkpoints(),
        Warnings.of(pipeline, seen, sources, tables, sink),
        List.of());
  }

  /** Adds the tables that need a reload, given the warning for each by its name. */
  public Status with(Map<String, String> incomplete, List<String> ofLetters) {
    return new Status(
        job,
        windowSeconds,
        bottleneck,
        sources,
        tables,
        tasks,
        sink,
        checkpoints,
        Stream.of(incomplete.values(), warnings, ofLetters).flatMap(Collection::stream).toList(),
        List.copyOf(incomplete.keySet()));
  }

  /** Returns whether there is nothing to look into. */
  public boolean isFine() {
    return bottleneck.kind() == Bottleneck.Kind.NONE && warnings.isEmpty();
  }
}
