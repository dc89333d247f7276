package dev.longview.cli.command;

import dev.longview.server.presenter.BuildInfo;
import dev.longview.storage.metadata.HistoryManifest;
import picocli.CommandLine.IVersionProvider;

/** Provides the text of {@code --version}. */
final class BuildVersion implements IVersionProvider {
  @Override
  public String[] getVersion() {
    BuildInfo build = BuildInfo.read();
    return new String[] {
      "longview %s (commit %s, format %d)"
          .formatted(build.version(), build.commit(), HistoryManifest.FORMAT)
    };
  }
}
