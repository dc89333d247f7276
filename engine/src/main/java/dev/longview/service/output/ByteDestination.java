package dev.longview.service.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import java.io.BufferedWriter;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/** The stream or the file to which an {@link Output} writes. */
final class ByteDestination {
  /** Writes text, and returns the row count. */
  interface Content {
    long writeTo(Writer out) throws IOException;
  }

  /** Writes bytes, and returns the row count. */
  interface BinaryContent {
    long writeTo(OutputStream out) throws IOException;
  }

  /** Writes a file, and returns the row count. */
  interface FileContent {
    long writeTo(Path file) throws IOException;
  }

  private final OutputStream stream;
  private final @Nullable Path file;

  ByteDestination(OutputStream stream) {
    this.stream = stream;
    file = null;
  }

  ByteDestination(Path file) {
    if (Files.isDirectory(file)) {
      throw new InvalidInputException(file + " is a directory. Give --out the name of a file.");
    }
    if (!Files.isDirectory(file.toAbsolutePath().resolveSibling(""))) {
      throw new InvalidInputException(
          "Can't write " + file + ", because its directory doesn't exist.");
    }
    this.file = file;
    stream = OutputStream.nullOutputStream();
  }

  boolean isFile() {
    return file != null;
  }

  long writeParquet(FileContent content) {
    if (Files.exists(requireNonNull(file)) && !Files.isRegularFile(file)) {
      throw new InvalidInputException("Parquet goes to a regular file, which " + file + " is not.");
    }
    return writeToFile(content);
  }

  long writeCharacters(Content content) {
    return writeBytes(bytes -> {
      Writer out = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8), 1 << 16);
      long rowCount = content.writeTo(out);
      out.flush();
      return rowCount;
    });
  }

  long writeBytes(BinaryContent content) {
    if (file != null) {
      return writeToFile(target -> {
        try (OutputStream out = Files.newOutputStream(target)) {
          return content.writeTo(out);
        }
      });
    }
    try {
      return content.writeTo(wrapWithErrorCheck(stream));
    } catch (IOException | UncheckedIOException e) {
      throw new LongviewException(
          "The output stream was closed or full before the complete result was written.", e);
    }
  }

  private long writeToFile(FileContent content) {
    Path target = requireNonNull(file).toAbsolutePath();

    try {
      if (Files.exists(target) && !Files.isRegularFile(target)) {
        return content.writeTo(target);
      }
      target = Files.exists(target) ? target.toRealPath() : target;
      Path partial = Files.createTempFile(target.getParent(), ".longview", ".partial");
      try {
        long rowCount = content.writeTo(partial);
        Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        return rowCount;
      } finally {
        Files.deleteIfExists(partial);
      }
    } catch (IOException | UncheckedIOException e) {
      throw new LongviewException("Can't write " + file + ": " + e, e);
    }
  }

  /**
   * Makes write errors throw. A PrintStream suppresses them, and a consumer must not mistake a
   * truncated result for a complete one.
   */
  private static OutputStream wrapWithErrorCheck(OutputStream stream) {
    if (!(stream instanceof PrintStream printStream)) {
      return stream;
    }
    return new FilterOutputStream(printStream) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        printStream.write(bytes, offset, length);
        if (printStream.checkError()) {
          throw new IOException("The stream failed");
        }
      }
    };
  }
}
