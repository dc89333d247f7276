package dev.longview.server.http;

import dev.longview.server.remote.FrameWriter;
import dev.longview.server.remote.Invocation;
import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;

/**
 * Runs any command line for the owner of the data directory, as if it ran in the client process.
 */
final class OwnerCommands {
  private static final Duration INPUT_TIMEOUT = Duration.ofMinutes(1);

  private final CommandExecutor executor;
  private final Map<String, ClientInput> inputs = new ConcurrentHashMap<>();

  OwnerCommands(CommandExecutor executor) {
    this.executor = executor;
  }

  void runCommand(Context request) throws IOException {
    disableIdleTimeout(request);
    Invocation invocation = Invocation.read(request.bodyInputStream());
    request.contentType("application/octet-stream");
    FrameWriter frameWriter = new FrameWriter(request.res().getOutputStream());
    try (ClientInput input = new ClientInput(frameWriter)) {
      frameWriter.writeExitStatus(
          executor.run(invocation, input, frameWriter.openStdout(), frameWriter.openStderr()));
    }
  }

  /**
   * Passes the request body, as standard input, to the command that requested it, and blocks until
   * that command ends.
   */
  void receiveInput(Context request) {
    disableIdleTimeout(request);
    ClientInput input = inputs.get(request.pathParam("name"));
    if (input == null) {
      throw new NotFoundResponse("That command has ended.");
    }
    input.body.complete(request.bodyInputStream());
    input.closed.join();
  }

  /**
   * Disables the idle timeout, because the client may be blocked on a pager or on interactive
   * input.
   */
  private static void disableIdleTimeout(Context request) {
    ServletContextRequest.getServletContextRequest(request.req())
        .getConnectionMetaData()
        .getConnection()
        .getEndPoint()
        .setIdleTimeout(0);
  }

  /**
   * The client's standard input, requested at the first read, so that a command that reads nothing
   * doesn't consume a script's input.
   */
  private final class ClientInput extends InputStream {
    private final String inputId = UUID.randomUUID().toString();
    private final CompletableFuture<InputStream> body = new CompletableFuture<>();
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final FrameWriter frameWriter;

    ClientInput(FrameWriter frameWriter) {
      this.frameWriter = frameWriter;
    }

    @Override
    public int read() throws IOException {
      return awaitBody().read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      return awaitBody().read(bytes, offset, length);
    }

    private InputStream awaitBody() throws IOException {
      if (inputs.putIfAbsent(inputId, this) == null) {
        frameWriter.requestStdin(inputId);
      }
      try {
        return body.orTimeout(INPUT_TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
      } catch (CompletionException e) {
        throw new IOException("The command's standard input never arrived", e);
      }
    }

    @Override
    public void close() {
      inputs.remove(inputId);
      closed.complete(true);
    }
  }
}
