package dev.longview.server.http;

import static java.util.Objects.requireNonNull;

import io.javalin.config.JavalinConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** Serves the page, and the WebJars of its libraries under {@code /lib/NAME}. */
final class PageResources {
  private static final List<String> LIBRARIES = List.of("preact", "chart.js");

  private PageResources() {}

  static void register(JavalinConfig config, Map<String, String> headers) {
    addDirectory(config, "/", "/dev/longview/page", headers);
    for (String library : LIBRARIES) {
      String directory =
          "/META-INF/resources/webjars/%s/%s".formatted(library, readVersion(library));
      addDirectory(config, "/lib/" + library, directory, headers);
    }
  }

  private static void addDirectory(
      JavalinConfig config, String urlPath, String directory, Map<String, String> headers) {
    config.staticFiles.add(files -> {
      files.hostedPath = urlPath;
      files.directory = directory;
      files.headers = headers;
    });
  }

  private static String readVersion(String library) {
    String name = "/META-INF/maven/org.webjars.npm/%s/pom.properties".formatted(library);
    try (InputStream content =
        requireNonNull(PageResources.class.getResourceAsStream(name), name)) {
      Properties properties = new Properties();
      properties.load(content);
      return requireNonNull(properties.getProperty("version"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
