package dev.longview.source.file;

import dev.longview.common.errors.LongviewException;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Owner-only temporary copies of content that must be read twice or with random access. Closing
 * deletes them. The copy of a stream has no name, so it also disappears if the process is killed.
 */
public final class TempFiles implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TempFiles.class);

  /** The name of a copy. Group 1 is the id of its process, which earlier releases omitted. */
  private static final Pattern COPY_NAME = Pattern.compile("longview-(?:(\\d{1,18})-)?\\d+\\.tmp");

  /** The age at which a copy without a process id is assumed to be abandoned. */
  private static final Duration MAX_COPY_AGE = Duration.ofDays(1);

  private final Path directory;
  private final List<Closeable> copies = new ArrayList<>();

  public TempFiles(Path directory) {
    this.directory = directory;
  }

  /**
   * Copies a stream, such as standard input or an upload, to a temporary file. It leaves the stream
   * open.
   */
  public InputFile copyToFile(String name, InputStream content) {
    try {
      Path path = createTempFile();
      RandomAccessFile copy = new RandomAccessFile(path.toFile(), "rw");
      copies.add(copy);
      Files.delete(path);
      byte[] buffer = new byte[1 << 16];
      for (int count = content.read(buffer); count >= 0; count = content.read(buffer)) {
        copy.write(buffer, 0, count);
      }
      return new InputFile(
          name, copy.length(), Instant.now(), () -> new SharedFileInputStream(copy), null, false);
    } catch (IOException e) {
      throw new LongviewException("Can't copy " + name + " to " + directory + ": " + e, e);
    }
  }

  Path getOrCreateLocalPath(InputFile file) throws IOException {
    if (file.path() != null) {
      return file.path();
    }
    // Files.copy would recreate the file, without the owner-only permissions of a temporary file.
    Path copy = createTempFile();
    try (InputStream content = file.content().open();
        OutputStream out = Files.newOutputStream(copy)) {
      content.transferTo(out);
    }
    return copy;
  }

  /** Deletes the named copies that killed processes have left in {@code directory}. */
  public static void deleteAbandonedCopies(Path directory) {
    for (File file : Objects.requireNonNullElse(directory.toFile().listFiles(), new File[0])) {
      Matcher name = COPY_NAME.matcher(file.getName());
      if (name.matches() && isAbandoned(file, name.group(1)) && !file.delete()) {
        LOG.debug("Can't delete {}, which may belong to another user", file);
      }
    }
  }

  private static boolean isAbandoned(File file, @Nullable String processId) {
    return processId == null
        ? file.lastModified() < Instant.now().minus(MAX_COPY_AGE).toEpochMilli()
        : ProcessHandle.of(Long.parseLong(processId)).isEmpty();
  }

  private Path createTempFile() throws IOException {
    String prefix = "longview-" + ProcessHandle.current().pid() + "-";
    Path path = Files.createTempFile(Files.createDirectories(directory), prefix, ".tmp");
    copies.add(() -> Files.deleteIfExists(path));
    return path;
  }

  /** Reads a file from its start, independently of other streams on it, and leaves it open. */
  private static final class SharedFileInputStream extends InputStream {
    private final RandomAccessFile file;
    private long position;

    SharedFileInputStream(RandomAccessFile file) {
      this.file = file;
    }

    @Override
    public int read() throws IOException {
      byte[] single = new byte[1];
      return read(single, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(single[0]);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      synchronized (file) {
        file.seek(position);
        int count = file.read(buffer, offset, length);
        position += Math.max(0, count);
        return count;
      }
    }

    /** {@code GZIPInputStream} can depend on this to find a further member. */
    @Override
    public int available() throws IOException {
      synchronized (file) {
        return Math.clamp(file.length() - position, 0, Integer.MAX_VALUE);
      }
    }
  }

  @Override
  public void close() {
    try {
      for (Closeable copy : copies) {
        copy.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
