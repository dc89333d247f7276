package dev.longview;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.lang.invoke.MethodHandles;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Enforces the layers of docs/architecture.md. Maven enforces those between modules. */
class ArchitectureTest {
  /** The root packages, from the top layer down. None may depend on one that precedes it. */
  private static final List<String> LAYERS =
      List.of(
          "launcher",
          "cli",
          "demo",
          "server",
          "engine",
          "service",
          "runtime",
          "readmodel",
          "embedded",
          "testkit",
          "streams",
          "storage",
          "config",
          "connect",
          "source",
          "schema",
          "internal",
          "common");

  private static final JavaClasses PRODUCTION_CLASSES =
      new ClassFileImporter()
          .withImportOption(
              location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
          .importPackages("dev.longview");

  @Test
  void assignsEveryClassToLayer() {
    noClasses().should().resideOutsideOfPackages(toPatterns(LAYERS)).check(PRODUCTION_CLASSES);
  }

  @Test
  void forbidsDependenciesOnHigherLayers() {
    for (int index = 1; index < LAYERS.size(); index++) {
      noClasses()
          .that()
          .resideInAnyPackage(toPatterns(List.of(LAYERS.get(index))))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(toPatterns(LAYERS.subList(0, index)))
          .check(PRODUCTION_CLASSES);
    }
  }

  @Test
  void forbidsPackageCycles() {
    slices().matching("dev.longview.(**)").should().beFreeOfCycles().check(PRODUCTION_CLASSES);
  }

  @Test
  void confinesLibrariesToTheirPackages() {
    assertUsedOnlyBy("picocli..", "cli");
    assertUsedOnlyBy("io.javalin..", "server.http");
    assertUsedOnlyBy("kafka..", "embedded.broker");
    assertUsedOnlyBy("org.rocksdb..", "streams", "internal", "launcher");
    assertUsedOnlyBy("org.apache.kafka.streams..internals..", "internal");
    assertUsedOnlyBy("org.apache.kafka..internals..", "internal", "embedded");
    assertUsedOnlyBy("org.apache.kafka..internal..", "internal", "embedded");
    assertUsedOnlyBy("java.lang.foreign..", "embedded.logfile");
    assertUsedOnlyBy("com.google.crypto.tink..", "runtime.encryption");
    assertUsedOnlyBy("org.apache.iceberg..", "service.delivery.iceberg");
  }

  @Test
  void confinesReflection() {
    noClasses()
        .that()
        .resideOutsideOfPackages(toPatterns(List.of("internal")))
        .and()
        .doNotHaveFullyQualifiedName("dev.longview.server.StopSignals")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("java.lang.reflect..")
        .orShould()
        .callMethod(MethodHandles.class, "privateLookupIn", Class.class, MethodHandles.Lookup.class)
        .check(PRODUCTION_CLASSES);
  }

  @Test
  void forbidsStandardStreamsOutsideLauncher() {
    noClasses()
        .that()
        .resideOutsideOfPackages(toPatterns(List.of("launcher")))
        .should()
        .accessField(System.class, "out")
        .orShould()
        .accessField(System.class, "err")
        .check(PRODUCTION_CLASSES);
  }

  private static void assertUsedOnlyBy(String libraryPattern, String... packageNames) {
    noClasses()
        .that()
        .resideOutsideOfPackages(toPatterns(List.of(packageNames)))
        .should()
        .dependOnClassesThat()
        .resideInAPackage(libraryPattern)
        .check(PRODUCTION_CLASSES);
  }

  private static String[] toPatterns(List<String> packageNames) {
    return packageNames.stream().map(name -> "dev.longview." + name + "..").toArray(String[]::new);
  }
}
