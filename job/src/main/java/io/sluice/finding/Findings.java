package io.sluice.finding;

import io.sluice.change.Refusal;
import io.sluice.config.ConfigException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.commons.lang3.function.FailableRunnable;
import org.apache.commons.lang3.function.FailableSupplier;

/** Gathers findings in the order in which they are made, each once. */
public final class Findings {
  private final Map<String, Finding> found = new LinkedHashMap<>();
  private final Map<String, Finding> notes = new LinkedHashMap<>();
  private final Map<String, Finding> unchecked = new LinkedHashMap<>();

  private final boolean atStart;

  /** Gathers for {@code check}, which reports every finding. */
  public Findings() {
    this(false);
  }

  private Findings(boolean atStart) {
    this.atStart = atStart;
  }

  /** Gathers for {@code run}, which acts only on the findings that refuse a start. */
  public static Findings atStart() {
    return new Findings(true);
  }

  /** Returns whether a finding of that code would be used. A slow check asks this first. */
  public boolean wants(Code code) {
    return !atStart || code.refusesStart();
  }

  /** Adds a finding, unless another has those very words. */
  public void add(Code code, String subject, String message) {
    put(found, code, subject, message);
  }

  /** Records that a finding could not be ruled out, why, and what would let it be. */
  public void notChecked(Code code, String subject, String message) {
    put(unchecked, code, subject, message);
  }

  /** Records something that the user should know, and that is no fault. */
  public void note(Code code, String subject, String message) {
    put(notes, code, subject, message);
  }

  private static void put(Map<String, Finding> list, Code code, String subject, String message) {
    String line = message.lines().map(String::strip).collect(Collectors.joining(" "));
    list.putIfAbsent(line, new Finding(code, subject, line));
  }

  /** Runs one of the job's own checks, and makes a finding of what would have stopped the job. */
  public <T, E extends Exception> Optional<T> attempt(
      Code code, String subject, FailableSupplier<T, E> check) throws E {
    try {
      return Optional.of(check.get());
    } catch (Refusal | ConfigException e) {
      add(code, subject, String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  /** Does as {@link #attempt}, for a check without a result. */
  public <E extends Exception> boolean passes(Code code, String subject, FailableRunnable<E> check)
      throws E {
    return attempt(
            code,
            subject,
            () -> {
              check.run();
              return true;
            })
        .isPresent();
  }

  public List<Finding> of(Code.Severity severity) {
    return found.values().stream().filter(it -> it.code().severity() == severity).toList();
  }

  public List<Finding> unchecked() {
    return List.copyOf(unchecked.values());
  }

  public List<Finding> notes() {
    return List.copyOf(notes.values());
  }
}
