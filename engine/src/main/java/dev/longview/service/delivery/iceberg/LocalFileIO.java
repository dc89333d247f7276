package dev.longview.service.delivery.iceberg;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.SupportsPrefixOperations;

/**
 * Iceberg's file access for a local directory, for which Iceberg itself needs Hadoop. A file is
 * synced to disk when it is closed, so a commit never refers to a file that a power failure loses.
 *
 * <p>It is public because a catalog creates it by name.
 */
public final class LocalFileIO implements SupportsPrefixOperations {
  private static final long serialVersionUID = 1;
  private static final Pattern SCHEME_PATTERN = Pattern.compile("^file:(//)?");

  @Override
  public InputFile newInputFile(String location) {
    return new LocalInputFile(location);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return new LocalOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    try {
      Files.deleteIfExists(toPath(location));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Lists the files under the directory {@code prefix}, which ends with a slash. */
  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    Path directory = toPath(prefix);
    List<FileInfo> files = new ArrayList<>();
    if (Files.notExists(directory)) {
      return files;
    }
    try {
      Path realDirectory = directory.toRealPath();
      try (Stream<Path> paths = Files.walk(realDirectory)) {
        for (Path path : paths.toList()) {
          BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
          if (attributes.isRegularFile()) {
            files.add(
                new FileInfo(
                    prefix + realDirectory.relativize(path),
                    attributes.size(),
                    attributes.lastModifiedTime().toMillis()));
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  @Override
  public void deletePrefix(String prefix) {
    listPrefix(prefix).forEach(file -> deleteFile(file.location()));
  }

  @Override
  public Map<String, String> properties() {
    return Map.of();
  }

  private static Path toPath(String location) {
    return Path.of(SCHEME_PATTERN.matcher(location).replaceFirst(""));
  }

  /** Unlike Iceberg's local file, it keeps the scheme of its location. */
  private record LocalInputFile(String location) implements InputFile {
    @Override
    public long getLength() {
      return toPath(location).toFile().length();
    }

    @Override
    public SeekableInputStream newStream() {
      return org.apache.iceberg.Files.localInput(toPath(location).toFile()).newStream();
    }

    @Override
    public boolean exists() {
      return Files.exists(toPath(location));
    }
  }

  private record LocalOutputFile(String location) implements OutputFile {
    @Override
    public PositionOutputStream create() {
      return openStream();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return openStream(StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public InputFile toInputFile() {
      return new LocalInputFile(location);
    }

    private PositionOutputStream openStream(CopyOption... moveOptions) {
      Path path = toPath(location);
      try {
        Files.createDirectories(path.getParent());
        return new SyncedOutputStream(path, moveOptions);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Writes a temporary file, and moves it to {@code path} when it is closed. */
  private static final class SyncedOutputStream extends PositionOutputStream {
    private final Path path;
    private final Path temporaryPath;
    private final CopyOption[] moveOptions;
    private final FileChannel channel;
    private final OutputStream output;
    private long position;

    SyncedOutputStream(Path path, CopyOption[] moveOptions) throws IOException {
      this.path = path;
      this.moveOptions = moveOptions;
      temporaryPath = path.resolveSibling("." + UUID.randomUUID() + ".tmp");
      channel =
          FileChannel.open(temporaryPath, StandardOpenOption.WRITE, StandardOpenOption.CREATE_NEW);
      output = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int value) throws IOException {
      output.write(value);
      position++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      output.write(bytes, offset, length);
      position += length;
    }

    @Override
    public void close() throws IOException {
      if (channel.isOpen()) {
        try (channel) {
          output.flush();
          channel.force(true);
        }
        Files.move(temporaryPath, path, moveOptions);
        try (FileChannel directory = FileChannel.open(path.getParent())) {
          directory.force(true);
        }
      }
    }
  }
}
