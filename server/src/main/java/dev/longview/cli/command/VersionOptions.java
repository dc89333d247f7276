package dev.longview.cli.command;

import dev.longview.service.version.VersionSelector;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select the version to read. Use it as a {@code @Mixin}. */
final class VersionOptions {
  @Option(
      names = "--version",
      paramLabel = "N",
      description = "Read this version, by number or pin, in place of everything committed.")
  private @Nullable String version;

  @Option(
      names = "--as-of",
      paramLabel = "WHEN",
      description = "Read the version that was current at this time, or at the end of this day.")
  private @Nullable String asOf;

  VersionSelector toSelector() {
    return VersionSelector.parse(version, asOf);
  }
}
