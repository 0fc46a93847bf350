package io.sluice.version;

import io.sluice.change.Change;
import io.sluice.change.DeadLetter;
import io.sluice.change.SourceRow;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a rule made of a change.
 *
 * @param change what is to be written
 * @param conflict whether it differs from another change, and neither is the newer
 * @param state the key's state afterwards
 * @param rewrites earlier changes that are written again before it, at higher timestamps
 * @param letter a dead letter that goes with the write
 */
record Verdict(
    Kind kind,
    Change change,
    boolean conflict,
    KeyVersions state,
    List<Change> rewrites,
    @Nullable DeadLetter letter) {
  /** Whether the change is written, and if not, why. */
  enum Kind {
    WRITE,
    DUPLICATE,
    STALE,
    /** It needs an earlier change of its key, and there is none. */
    UNORDERED
  }

  Verdict(Kind kind, Change change, boolean conflict, KeyVersions state) {
    this(kind, change, conflict, state, List.of(), null);
  }

  Verdict with(KeyVersions other) {
    return new Verdict(kind, change, conflict, other, rewrites, letter);
  }

  Verdict with(Change other, KeyVersions otherState) {
    return new Verdict(Kind.WRITE, other, conflict, otherState, rewrites, letter);
  }

  /** Adds the dead letter of a delete after which another database row should show, and cannot. */
  Verdict withUnknownSurvivor(Change delete) {
    SourceRow source = delete.claim().source();
    DeadLetter sent = source == null ? null : source.letter();
    if (sent == null) {
      return this;
    }
    return new Verdict(
        kind, change, conflict, state, rewrites, sent.withReason(RemainingRows.WITHOUT_VALUES));
  }
}
