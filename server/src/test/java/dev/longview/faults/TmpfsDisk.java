package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A tmpfs that can simulate a full disk. Mounting it requires root. */
final class TmpfsDisk implements AutoCloseable {
  private static final String DEFAULT_SIZE_OPTION = "size=4g";

  private final Path directory;

  private TmpfsDisk(Path directory) {
    this.directory = directory;
  }

  /** Mounts a tmpfs at {@code directory}, or returns empty if mounting isn't permitted. */
  static Optional<TmpfsDisk> mount(Path directory) throws IOException {
    Files.createDirectories(directory);
    return tryRunCommand(
            "mount", "-t", "tmpfs", "-o", DEFAULT_SIZE_OPTION, "tmpfs", directory.toString())
        ? Optional.of(new TmpfsDisk(directory))
        : Optional.empty();
  }

  /** Shrinks the file system to its used size, so that no space is free. */
  void fill() {
    File disk = directory.toFile();
    Jvm.waitUntil(
        "a full disk", () -> resize("size=" + (disk.getTotalSpace() - disk.getFreeSpace())));
  }

  void restoreCapacity() throws IOException {
    assertThat(resize(DEFAULT_SIZE_OPTION)).isTrue();
  }

  /** Copies the contents to a directory that outlives the mount. */
  void copyTo(Path destination) throws IOException {
    // A running process may delete files during the copy, so cp's exit status is ignored.
    tryRunCommand("cp", "-a", "--sparse=always", directory.toString(), destination.toString());
  }

  private boolean resize(String sizeOption) throws IOException {
    return tryRunCommand("mount", "-o", "remount," + sizeOption, directory.toString());
  }

  private static boolean tryRunCommand(String... command) throws IOException {
    return new ProcessBuilder(command).start().onExit().join().exitValue() == 0;
  }

  @Override
  public void close() throws IOException {
    assertThat(tryRunCommand("umount", "--lazy", directory.toString())).isTrue();
  }
}
