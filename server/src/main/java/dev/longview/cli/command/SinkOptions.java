package dev.longview.cli.command;

import dev.longview.service.sink.SinkTarget;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select the sinks' target database. Use it as a {@code @Mixin}. */
final class SinkOptions {

  @Option(
      names = "--database",
      paramLabel = "URL",
      description = "The database, as " + SinkTarget.PLACEHOLDER_URL)
  private @Nullable String url;

  @Option(
      names = "--user",
      paramLabel = "NAME",
      description = "The database's user. Default: longview")
  private String user = SinkTarget.DEFAULT_USER;

  @Option(
      names = "--schema",
      paramLabel = "NAME",
      description = "The schema to write to, which must exist. Default: public")
  private String schema = SinkTarget.DEFAULT_SCHEMA;

  @Option(
      names = "--label",
      paramLabel = "WORD",
      description =
          "Suffix of each sink's name; a new one copies from the start. Default: a digest of the"
              + " database and schema")
  private @Nullable String label;

  SinkTarget toTarget() {
    return SinkTarget.of(url).withUser(user).withSchema(schema).withLabel(label);
  }
}
