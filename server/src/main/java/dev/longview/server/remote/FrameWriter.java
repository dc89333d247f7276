package dev.longview.server.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Writes the service's response to a command as frames, each with a type, a length and a payload.
 * Thread-safe.
 */
public final class FrameWriter {
  static final int STDOUT = 'o';
  static final int STDERR = 'e';
  static final int STDIN_REQUEST = 'i';
  static final int EXIT = 'x';

  private final DataOutputStream stream;

  public FrameWriter(OutputStream stream) {
    this.stream = new DataOutputStream(new BufferedOutputStream(stream));
  }

  public OutputStream openStdout() {
    return openChannel(STDOUT);
  }

  public OutputStream openStderr() {
    return openChannel(STDERR);
  }

  /** Requests that the client POST its standard input under {@code inputId}. */
  public void requestStdin(String inputId) throws IOException {
    openChannel(STDIN_REQUEST).write(inputId.getBytes(UTF_8));
  }

  public void writeExitStatus(int status) throws IOException {
    openChannel(EXIT).write(status);
  }

  private OutputStream openChannel(int frameType) {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        writeFrame(frameType, bytes, offset, length);
      }
    };
  }

  private synchronized void writeFrame(int frameType, byte[] bytes, int offset, int length)
      throws IOException {
    stream.write(frameType);
    stream.writeInt(length);
    stream.write(bytes, offset, length);
    stream.flush();
  }
}
