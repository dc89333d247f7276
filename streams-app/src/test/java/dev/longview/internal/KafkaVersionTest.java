package dev.longview.internal;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KafkaVersionTest {
  @TempDir Path classPathDirectory;

  @Test
  void acceptsVersionThatBuildUses() {
    assertThatCode(KafkaVersion::checkTested).doesNotThrowAnyException();
  }

  @Test
  void rejectsOtherClientsVersion() throws IOException {
    writeVersion("kafka-version.properties", "4.99.0");
    writeVersion("kafka-streams-version.properties", KafkaVersion.TESTED_VERSION);

    assertRejected("kafka-clients 4.99.0", "Use kafka-clients " + KafkaVersion.TESTED_VERSION);
  }

  @Test
  void rejectsOtherStreamsVersion() throws IOException {
    writeVersion("kafka-version.properties", KafkaVersion.TESTED_VERSION);
    writeVersion("kafka-streams-version.properties", "3.9.1");

    assertRejected("kafka-streams 3.9.1", "Use kafka-streams " + KafkaVersion.TESTED_VERSION);
  }

  @Test
  void rejectsUnknownVersion() throws IOException {
    assertRejected("kafka-clients of unknown version");
  }

  private void writeVersion(String fileName, String version) throws IOException {
    Path directory = Files.createDirectories(classPathDirectory.resolve("kafka"));
    Files.writeString(directory.resolve(fileName), "version=" + version);
  }

  private void assertRejected(String... expectedMessageParts) throws IOException {
    URL[] classPath = {classPathDirectory.toUri().toURL()};
    try (URLClassLoader loader =
        new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
      assertThatThrownBy(() -> KafkaVersion.checkTested(loader))
          .isInstanceOf(LongviewException.class)
          .hasMessageContainingAll(expectedMessageParts);
    }
  }
}
