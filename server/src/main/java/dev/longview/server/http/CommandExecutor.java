package dev.longview.server.http;

import dev.longview.server.remote.Invocation;
import java.io.InputStream;
import java.io.OutputStream;

/** Runs command lines on the service's open history. */
public interface CommandExecutor {
  /** Returns the exit status, and reports every failure to {@code err}. */
  int run(Invocation invocation, InputStream in, OutputStream out, OutputStream err);
}
