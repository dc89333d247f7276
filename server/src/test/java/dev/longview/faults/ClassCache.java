package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.launcher.AotTrainingRun;
import dev.longview.launcher.NativeLibraries;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** Prepares an AOT cache and the native libraries for a fast start, as the launcher does. */
final class ClassCache {
  /** Names an argument file, whose options replace the class path of each new {@link Jvm}. */
  static final String OPTIONS_PROPERTY = "faults.java.options";

  private ClassCache() {}

  /**
   * Builds the cache in {@code directory}. Every {@link Jvm} started before the result is closed
   * uses it.
   */
  static AutoCloseable install(Path directory) throws Exception {
    Files.createDirectories(directory);
    NativeLibraries.main(new String[] {directory.toString()});
    Path trainingDirectory = directory.resolve("training");
    Class<?> extractWriter = Class.forName("dev.longview.launcher.TrainingExtracts");
    try (Jvm extracts =
        new Jvm(directory, "extracts", extractWriter, List.of(trainingDirectory.toString()))) {
      extracts.awaitResult().expectStatus(0);
    }
    String commonOptions =
        "\"-Djava.library.path=%s\" -cp \"%s\"".formatted(directory, buildJarClassPath(directory));
    Path cacheFile = directory.resolve("classes.aot");
    Path optionsFile = directory.resolve("options");
    System.setProperty(OPTIONS_PROPERTY, optionsFile.toString());
    Files.writeString(
        optionsFile, "%s \"-XX:AOTCacheOutput=%s\"".formatted(commonOptions, cacheFile));
    try (Jvm training =
        new Jvm(
            directory, "training", AotTrainingRun.class, List.of(trainingDirectory.toString()))) {
      training.awaitResult().expectStatus(0);
    }
    Files.writeString(optionsFile, "%s \"-XX:AOTCache=%s\"".formatted(commonOptions, cacheFile));
    return () -> System.clearProperty(OPTIONS_PROPERTY);
  }

  /** Packs each class path directory into a jar, because the JVM caches classes only from jars. */
  private static String buildJarClassPath(Path directory) {
    List<String> jars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File file = new File(entry);
      if (file.getName().startsWith("duckdb_jdbc")) {
        jars.add(directory.resolve("duckdb.jar").toString());
      } else if (file.isFile()) {
        jars.add(file.getAbsolutePath());
      } else if (!entry.isEmpty() && file.isDirectory()) {
        String jar = directory.resolve(jars.size() + ".jar").toString();
        ToolProvider jarTool = ToolProvider.findFirst("jar").orElseThrow();
        assertThat(jarTool.run(System.out, System.err, "-c0Mf", jar, "-C", entry, ".")).isZero();
        jars.add(jar);
      }
    }
    return String.join(File.pathSeparator, jars);
  }
}
