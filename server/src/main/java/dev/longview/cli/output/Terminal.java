package dev.longview.cli.output;

import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;

/**
 * The I/O context of one command. Commands never use {@link System#out} or the process's working
 * directory, because the service runs them on behalf of other processes.
 *
 * @param out receives results
 * @param err receives progress and messages
 * @param interactive whether the output is an interactive terminal, so that progress can be redrawn
 *     in place
 * @param user the invoking user, recorded in the audit
 */
public record Terminal(
    InputStream in,
    PrintStream out,
    PrintStream err,
    Path workingDirectory,
    Map<String, String> environment,
    boolean interactive,
    String user) {

  public Path resolve(Path path) {
    return workingDirectory.resolve(path);
  }
}
