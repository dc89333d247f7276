package dev.longview.server.presenter;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;

/** The release and the commit of this build. Either is "unknown" if the build did not record it. */
public record BuildInfo(String version, String commit) {
  public static BuildInfo read() {
    Properties properties = new Properties();
    try (InputStream in = BuildInfo.class.getResourceAsStream("version.properties")) {
      properties.load(requireNonNull(in));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String suffix = getProperty(properties, "dirty").equals("true") ? "-dirty" : "";
    return new BuildInfo(
        getProperty(properties, "version"), getProperty(properties, "commit") + suffix);
  }

  /** A build without git leaves the placeholders of the commit unresolved. */
  private static String getProperty(Properties properties, String key) {
    String value = properties.getProperty(key, "");
    return value.isEmpty() || value.startsWith("${") ? "unknown" : value;
  }
}
