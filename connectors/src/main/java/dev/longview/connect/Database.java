package dev.longview.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import java.util.Locale;
import java.util.UUID;

/**
 * The PostgreSQL schema that sinks write to.
 *
 * @param url a JDBC URL without a password
 */
public record Database(String url, String user, String schema) {
  public Database {
    if (!url.startsWith("jdbc:postgresql:")) {
      throw new InvalidInputException(
          "The database must be given as jdbc:postgresql://HOST[:PORT]/NAME.");
    }
    if (url.toLowerCase(Locale.ROOT).matches(".*([?&]password=|//[^/]*@).*")) {
      throw new InvalidInputException(
          "The database's URL is printed and stored, so give the password in %s."
              .formatted(PostgresSink.PASSWORD_VARIABLE));
    }
    if (!schema.matches("[A-Za-z_][A-Za-z0-9_]{0,62}")) {
      throw new InvalidInputException(
          "A schema's name is up to 63 letters, digits and underscores.");
    }
  }

  /**
   * Returns an 8-character hash of {@code url} and {@code schema} that identifies the destination.
   * The URL's query parameters are ignored.
   */
  public String computeFingerprint() {
    String destination = url.replaceFirst("\\?.*", "") + " " + schema;
    return UUID.nameUUIDFromBytes(destination.getBytes(UTF_8)).toString().substring(0, 8);
  }
}
