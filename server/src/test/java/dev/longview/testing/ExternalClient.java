package dev.longview.testing;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.utils.Utils;

/** Reads what {@code longview client-config} prints, as a user's program would. */
public final class ExternalClient {
  private ExternalClient() {}

  public static Map<String, String> parseProperties(String output) {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(output));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Utils.propsToStringMap(properties);
  }

  /** The properties for a Java client of this embedded history. */
  public static Map<String, String> loadSettings(TestHistory history) {
    return parseProperties(history.run("client-config", "--client", "java").expectStatus(0).out());
  }
}
