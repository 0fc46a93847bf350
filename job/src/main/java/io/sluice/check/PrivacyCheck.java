package io.sluice.check;

import io.sluice.config.Pipeline;
import io.sluice.config.TableSpec;
import io.sluice.finding.Code;
import io.sluice.finding.Findings;
import io.sluice.letters.LetterWarnings;
import io.sluice.steps.ClearColumns;

/** Checks that hidden values stay hidden, and that dead letters without them can be replayed. */
record PrivacyCheck(Pipeline pipeline, Findings findings) {
  void run(boolean offline) {
    findings.passes(Code.FILE_SETTING, "on-error", pipeline.onError()::requireKey);
    for (TableSpec table : pipeline.tables()) {
      ClearColumns.refusals(table)
          .forEach(
              it ->
                  findings.add(
                      Code.FILE_CLEAR_COLUMN, table.name(), String.valueOf(it.getMessage())));
    }
    if (!offline && findings.wants(Code.LETTERS_RETENTION)) {
      LetterWarnings.check(pipeline, findings);
    }
  }
}
