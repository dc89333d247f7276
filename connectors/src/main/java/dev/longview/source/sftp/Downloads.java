package dev.longview.source.sftp;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The result of one fetch from the server. Closing it deletes the local copies. */
public final class Downloads implements AutoCloseable {
  /** A complete, decrypted file. Its local name is the remote name without any PGP extension. */
  public record Download(RemoteFile remote, Path localPath) {}

  /** A complete file that can't be loaded. {@code problem} states the cause and the remedy. */
  public record UnusableFile(RemoteFile remote, String problem) {}

  private final Path directory;
  private final List<Download> files = new ArrayList<>();
  private final List<RemoteFile> unfinishedFiles = new ArrayList<>();
  private final List<UnusableFile> unusableFiles = new ArrayList<>();

  /** Creates an owner-only directory under {@code tempDirectory}. */
  Downloads(Path tempDirectory) throws IOException {
    directory = Files.createTempDirectory(Files.createDirectories(tempDirectory), "sftp-");
  }

  /** The files to load, oldest first. */
  public List<Download> getFiles() {
    return Collections.unmodifiableList(files);
  }

  /** Returns the files that were still being written. A later fetch downloads them. */
  public List<RemoteFile> getUnfinishedFiles() {
    return Collections.unmodifiableList(unfinishedFiles);
  }

  public List<UnusableFile> getUnusableFiles() {
    return Collections.unmodifiableList(unusableFiles);
  }

  /**
   * Creates a directory for one file, because two files can have the same name after decryption.
   */
  Path createSubdirectory() throws IOException {
    return Files.createTempDirectory(directory, "");
  }

  void add(Download download) {
    files.add(download);
  }

  void add(UnusableFile file) {
    unusableFiles.add(file);
  }

  void addUnfinished(RemoteFile file) {
    unfinishedFiles.add(file);
  }

  @Override
  public void close() {
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      throw new LongviewException("Could not remove the downloads in " + directory + ": " + e, e);
    }
  }
}
