package io.sluice.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Call;
import io.sluice.Pipelines;
import io.sluice.finding.Code;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** None of these files' services exists, so a check that asked one would find that. */
class OfflineCheckTest {
  private static final String SOUND = Pipelines.text("from: [in, other, db/dbo.t], key: [id]", "");

  private static String with(String... tables) {
    return SOUND + "  " + String.join("\n  ", tables) + "\n";
  }

  @Test
  void aSoundFileHasNoFinding() {
    Call call = Call.sluice(Map.of(), "check", Pipelines.write(SOUND), "--offline");

    assertThat(call).isEqualTo(new Call(0, "0 errors, 0 warnings; no service was asked.\n", ""));
  }

  @Test
  void aWarningIsALineAndDoesNotFail() {
    Path file = Pipelines.write(SOUND.replace("other, db", "db"));
    Call call = Call.sluice(Map.of(), "check", file, "--offline");

    assertThat(call.exit()).isZero();
    assertThat(call.out().lines())
        .containsExactly(
            "warning [file.unused-source] %s:5: no table reads other. Add it to a table's from, or remove it."
                .formatted(file),
            "0 errors, 1 warning; no service was asked.");
  }

  @Test
  void aFileThatCannotBeReadGetsASentence() {
    Call call = Checked.offline(SOUND.replace("key:", "kye:")).call();

    assertThat(call.exit()).isEqualTo(2);
    assertThat(call.out()).isEmpty();
    assertThat(call.err()).contains("kye", "key").hasLineCount(1);
  }

  @Test
  void eachSettingThatTheJobWouldRefuseIsNamed() {
    Checked.offline(
            with("u: {from: [in], key: [id], properties: {COMPRESSION: zip}}")
                .replace("topics: [in]", "topics: [in], accept-gaps: [some]")
                .replace(
                    "password: p", "password: p, accept-gaps: [all], properties: {debezium.x: 1}"))
        .ends(2, "file.setting", "file.setting", "file.setting", "file.setting")
        .says("file.setting", "ZIP")
        .says("file.setting", "accept-gaps has 'some'")
        .says("file.setting", "accept-gaps has all")
        .says("file.setting", "debezium.x cannot be set");
  }

  @Test
  void theStepsOfEveryTableAreCheckedAlsoWhereOnlyTheDatabaseKnowsTheColumns() {
    Checked checked =
        Checked.offline(
                with(
                    "a: {from: [in], key: [id], filter: 'qty > 1'}",
                    "b: {from: [in], key: [id], compute: {hidden: 'MASK(phone, 3, 4)'}}",
                    "c: {from: [db/dbo.t], key: [id], compute: {x: 'UPPER(name'}}",
                    "d: {from: [db/dbo.t], key: [id], delete-when: 'NO_SUCH(name)'}",
                    "e: {from: [db/dbo.t], key: [id], compute: {x: 'NOW()'}}",
                    "f: {from: [db/dbo.t], key: [id], types: {x: MONEY}}",
                    "g: {from: [db/dbo.t], key: [id], filter: 'qty > 1', compute:"
                        + " {x: 'ABS(qty) * 2', y: 'FROM_UNIXTIME(seen)', qty: 'MASK(qty, lo, hi)'}}"))
            .ends(
                2,
                "file.steps",
                "file.clear-column",
                "file.steps",
                "file.steps",
                "file.steps",
                "file.steps")
            .says("file.steps", ":9: filter", "compares text with a number")
            .says("file.clear-column", ":10:", "masks 'phone'")
            .says("file.steps", ":11: compute 'x'", "not a Flink SQL expression")
            .says("file.steps", ":12: delete-when", "no function NO_SUCH")
            .says("file.steps", ":13:", "NOW")
            .says("file.steps", ":14:", "the type of 'x'");

    assertThat(checked.unchecked("file.steps"))
        .singleElement()
        .asString()
        .contains("table g", "db/dbo.t");
  }

  @Test
  void aFunctionThatIsNotThereIsOneFinding() {
    Checked.offline(with("u: {from: [in], key: [id]}") + "functions: {SCORE: no.such.Score}\n")
        .ends(2, "file.steps")
        .says("file.steps", "no class no.such.Score");
  }

  @Test
  void flinkSettingsThatTheJobCannotRunWith() {
    Checked.offline(
            SOUND, "-Dexecution.checkpointing.unaligned.enabled=true", "-Dparallelism.default=721")
        .ends(1, "flink.setting", "flink.setting")
        .says("flink.setting", "unaligned", "Remove it")
        .says("flink.setting", "721 is above the maximum of 720");
  }

  @Test
  void aFolderThatIsNoSavepoint(@TempDir Path folder) throws IOException {
    Checked.offline(SOUND, "--savepoint", folder)
        .ends(1, "restore.unreadable")
        .says("restore.unreadable", folder.toString(), "_metadata");
    Files.writeString(folder.resolve("_metadata"), "cut short");
    Checked.offline(SOUND, "--savepoint", folder).ends(1, "restore.unreadable");

    assertThat(Checked.offline(SOUND, "--savepoint", folder, "--state-dir", folder).call().exit())
        .isEqualTo(2);
    Path unused = folder.resolve("state");
    assertThat(Checked.offline(SOUND, "--state-dir", unused).ends(0).call().err())
        .contains("no checkpoint in");
    assertThat(unused).doesNotExist();
  }

  @Test
  void theManualListsEachCodeWithItsSeverity() throws IOException {
    List<String> listed =
        Pattern.compile("(?m)^\\| `([a-z]+\\.[a-z-]+)` \\| (error|warning) \\|")
            .matcher(Files.readString(Path.of("../docs/check.md")))
            .results()
            .map(row -> row.group(1) + " " + row.group(2))
            .toList();

    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Code.values())
                .map(code -> code.word() + " " + code.severity().name().toLowerCase(Locale.ROOT))
                .toList());
  }
}
