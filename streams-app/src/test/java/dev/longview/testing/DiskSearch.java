package dev.longview.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;
import org.rocksdb.SstFileReaderIterator;

/**
 * Searches the files of a directory, decompressing Kafka log segments, RocksDB SST files, Parquet
 * and gzip.
 */
public final class DiskSearch {
  private DiskSearch() {}

  /**
   * Returns the files that contain {@code searchBytes}, relative to {@code directory}. A file that
   * is deleted during the search does not match.
   */
  public static Set<String> findFilesContaining(Path directory, byte[] searchBytes)
      throws IOException {
    String searchText = new String(searchBytes, ISO_8859_1);
    Set<String> matchingFiles = new TreeSet<>();
    for (File file : listFilesRecursively(directory.toFile()).toList()) {
      try {
        if (readDecodedContent(file.toPath()).toString(ISO_8859_1).contains(searchText)) {
          matchingFiles.add(directory.relativize(file.toPath()).toString());
        }
      } catch (IOException e) {
        if (file.exists()) {
          throw e;
        }
      }
    }
    return matchingFiles;
  }

  /** Skips Kafka's index files, which are large and contain only offsets and timestamps. */
  private static Stream<File> listFilesRecursively(File entry) {
    File[] children = entry.listFiles();
    return children == null
        ? Stream.of(entry).filter(file -> !file.getName().endsWith("index"))
        : Stream.of(children).flatMap(DiskSearch::listFilesRecursively);
  }

  private static ByteArrayOutputStream readDecodedContent(Path file) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    String name = file.getFileName().toString();
    // Closing any descriptor of a locked file would release this process's lock on it.
    if (name.toLowerCase(Locale.ROOT).endsWith("lock")) {
      return content;
    }
    byte[] bytes = Files.readAllBytes(file);
    content.write(bytes);
    if (name.matches("\\d{20}\\.log.*")) {
      MemoryRecords.readableRecords(ByteBuffer.wrap(bytes))
          .records()
          .forEach(record -> {
            content.writeBytes(record.hasKey() ? Utils.toArray(record.key()) : new byte[0]);
            content.writeBytes(record.hasValue() ? Utils.toArray(record.value()) : new byte[0]);
          });
    } else if (name.endsWith(".sst")) {
      readSstFile(file, content);
    } else if (name.endsWith(".parquet")) {
      readParquetFile(file, content);
    } else if (name.endsWith(".gz")) {
      try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
        in.transferTo(content);
      }
    }
    return content;
  }

  private static void readParquetFile(Path file, ByteArrayOutputStream content) throws IOException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        PreparedStatement query =
            connection.prepareStatement("SELECT stored::VARCHAR FROM read_parquet(?) AS stored")) {
      query.setString(1, file.toString());
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          content.writeBytes(rows.getString(1).getBytes(UTF_8));
        }
      }
    } catch (SQLException e) {
      throw new IOException(e);
    }
  }

  private static void readSstFile(Path file, ByteArrayOutputStream content) throws IOException {
    try (Options options = new Options();
        ReadOptions readOptions = new ReadOptions();
        SstFileReader reader = new SstFileReader(options)) {
      reader.open(file.toString());
      try (SstFileReaderIterator iterator = reader.newIterator(readOptions)) {
        for (iterator.seekToFirst(); iterator.isValid(); iterator.next()) {
          content.write(iterator.key());
          content.write(iterator.value());
        }
      }
    } catch (RocksDBException e) {
      throw new IOException(e);
    }
  }
}
