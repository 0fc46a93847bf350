package io.sluice;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses JOB =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("io/sluice/sandbox/"))
          .withImportOption(location -> !location.contains("io/sluice/udf/shaded/"))
          .importPackages("io.sluice");

  /** Each imports only those before it: the job's parts, its wiring, and then the commands'. */
  private static final List<String> PACKAGES =
      List.of(
          StringUtils.split(
              """
      udf change config finding version deadletter steps jdbc flink lookup
      transform format source hbase sink publish mend verify job preview init letters reload check status local cli"""));

  @Test
  void eachPackageHasItsPlace() {
    classes().should().resideInAnyPackage(patterns(PACKAGES)).check(JOB);
  }

  @Test
  void importsPointOneWay() {
    for (int next = 1; next < PACKAGES.size(); next++) {
      forbid(PACKAGES.subList(next - 1, next), patterns(PACKAGES.subList(next, PACKAGES.size())));
    }
    slices().matching("io.sluice.(**)").should().beFreeOfCycles().check(JOB);
  }

  @Test
  void theRulesAreFreeOfFlinkAndOfTheClients() {
    forbid(
        List.of("change", "version", "deadletter"),
        "org.apache.flink..",
        "org.apache.hadoop..",
        "org.apache.kafka..");
  }

  @Test
  void whatTheJobSharesWithTheCommandsIsFreeOfFlink() {
    forbid(
        List.of("format", "transform", "jdbc", "hbase", "mend", "preview"), "org.apache.flink..");
  }

  private static void forbid(List<String> packages, String... imports) {
    noClasses()
        .that()
        .resideInAnyPackage(patterns(packages))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(imports)
        .check(JOB);
  }

  private static String[] patterns(List<String> packages) {
    return packages.stream().map(name -> "io.sluice." + name + "..").toArray(String[]::new);
  }
}
