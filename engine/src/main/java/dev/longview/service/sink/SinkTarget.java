package dev.longview.service.sink;

import dev.longview.common.errors.InvalidInputException;
import org.jspecify.annotations.Nullable;

/**
 * The PostgreSQL database that sinks write to.
 *
 * @param url the JDBC URL; null for {@link #PLACEHOLDER_URL}, with which no sink can run
 * @param label the suffix of each connector's name; null for a digest of the database and schema.
 *     Kafka stores a sink's offsets under that name, so a new label copies from the beginning, and
 *     two targets must not share a label.
 */
public record SinkTarget(@Nullable String url, String user, String schema, @Nullable String label) {
  public static final String PLACEHOLDER_URL = "jdbc:postgresql://HOST:5432/DATABASE";
  public static final String DEFAULT_USER = "longview";
  public static final String DEFAULT_SCHEMA = "public";

  public SinkTarget {
    if (label != null && !label.matches("[\\w-]{1,40}")) {
      throw new InvalidInputException(
          "--label is up to 40 letters, digits, hyphens and underscores.");
    }
  }

  /** Returns the target at {@code url}, with the default user, schema and label. */
  public static SinkTarget of(@Nullable String url) {
    return new SinkTarget(url, DEFAULT_USER, DEFAULT_SCHEMA, null);
  }

  public SinkTarget withUser(String newUser) {
    return new SinkTarget(url, newUser, schema, label);
  }

  public SinkTarget withSchema(String newSchema) {
    return new SinkTarget(url, user, newSchema, label);
  }

  public SinkTarget withLabel(@Nullable String newLabel) {
    return new SinkTarget(url, user, schema, newLabel);
  }
}
