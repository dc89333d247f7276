package dev.longview.source.file;

import java.io.IOException;
import java.io.InputStream;

/** Notifies a listener of the total number of bytes read, after each read. */
final class ProgressInputStream extends InputStream {
  @FunctionalInterface
  interface ProgressListener {
    void onRead(long totalBytesRead, boolean endOfStream) throws IOException;
  }

  private final InputStream source;
  private final ProgressListener listener;
  private long totalBytesRead;

  ProgressInputStream(InputStream source, ProgressListener listener) {
    this.source = source;
    this.listener = listener;
  }

  @Override
  public int read() throws IOException {
    byte[] singleByte = new byte[1];
    return readNBytes(singleByte, 0, 1) == 0 ? -1 : singleByte[0] & 0xFF;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    int count = source.read(target, offset, length);
    totalBytesRead += Math.max(count, 0);
    listener.onRead(totalBytesRead, count < 0);
    return count;
  }

  /**
   * Never returns 0, because GZIPInputStream would then silently stop between two concatenated gzip
   * members.
   */
  @Override
  public int available() {
    return 1;
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
