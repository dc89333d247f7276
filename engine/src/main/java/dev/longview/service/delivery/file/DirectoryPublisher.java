package dev.longview.service.delivery.file;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

/** Copies files into a directory, durably, so that a reader never sees part of one. */
record DirectoryPublisher(Path directory, String destinationName) {
  void publishFiles(List<Path> files) {
    // The name is fixed, so that the next delivery replaces what a crash has left.
    Path partial = directory.resolve("." + destinationName + ".partial");
    try {
      if (!Files.isDirectory(directory)) {
        Files.createDirectories(
            directory,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      }
      try {
        for (Path file : files) {
          Files.deleteIfExists(partial);
          try (FileChannel channel =
              FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            Files.copy(file, Channels.newOutputStream(channel));
            channel.force(true);
          }
          Files.move(
              partial, directory.resolve(file.getFileName()), StandardCopyOption.ATOMIC_MOVE);
        }
      } finally {
        Files.deleteIfExists(partial);
      }
      try (FileChannel channel = FileChannel.open(directory)) {
        channel.force(true);
      }
    } catch (IOException e) {
      throw new LongviewException(
          "Can't write to %s (%s). Check its permissions and its disk.".formatted(directory, e), e);
    }
  }
}
