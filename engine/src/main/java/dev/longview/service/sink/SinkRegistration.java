package dev.longview.service.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import dev.longview.embedded.PrivateFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A sink that was registered from this data directory, which keeps one file for each.
 *
 * @param lastFailure the last failure that {@code longview connect} saw
 */
record SinkRegistration(String name, URI workerUrl, SinkStatus.@Nullable Failure lastFailure) {
  private static final String DIRECTORY = "sinks";

  static Map<String, SinkRegistration> readAll(Path dataDirectory) {
    Map<String, SinkRegistration> registrations = new HashMap<>();
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(dataDirectory.resolve(DIRECTORY), "*.json")) {
      for (Path file : files) {
        SinkRegistration registration = Json.read(Files.readString(file), SinkRegistration.class);
        registrations.put(registration.name(), registration);
      }
      return registrations;
    } catch (NoSuchFileException _) {
      return registrations;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void store(Path dataDirectory) {
    try {
      Files.createDirectories(dataDirectory.resolve(DIRECTORY));
      PrivateFiles.write(resolveFile(dataDirectory), Json.write(this));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void delete(Path dataDirectory) {
    try {
      Files.deleteIfExists(resolveFile(dataDirectory));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Path resolveFile(Path dataDirectory) {
    return dataDirectory.resolve(DIRECTORY).resolve(URLEncoder.encode(name, UTF_8) + ".json");
  }
}
