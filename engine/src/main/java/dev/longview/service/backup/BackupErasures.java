package dev.longview.service.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.ErasureLog;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * The erasures of one backup: those in its metadata, and those that were made later. Each later one
 * is a file in the subdirectory {@code erasures}, with the request's metadata records. The manifest
 * doesn't list these files, so they rely on the checksum of the gzip format.
 */
final class BackupErasures {
  static final String DIRECTORY = "erasures";
  private static final String FILE_SUFFIX = ".jsonl.gz";

  private final BackupDirectory backup;
  private final Instant createdAt;
  private final String digestKey;
  private final Map<String, ErasureRequest> includedRequests;

  BackupErasures(BackupDirectory backup) throws IOException {
    this.backup = backup;
    createdAt = backup.readManifest().createdAt();
    MetadataStore metadata =
        backup.readMetadata(List.of(MetadataTypes.MANIFEST, MetadataTypes.ERASURE_REQUEST));
    digestKey =
        HistoryManifest.of(metadata)
            .orElseThrow(() -> new IOException("It has no history id"))
            .digestKey();
    includedRequests = metadata.getAllById(MetadataTypes.ERASURE_REQUEST);
  }

  /**
   * Returns the key of the digests, which a history shares with those that are restored from it.
   */
  String getDigestKey() {
    return digestKey;
  }

  /** Whether the backup may hold rows that {@code request} has erased. */
  boolean predates(ErasureRequest request) {
    ErasureRequest included = includedRequests.get(request.id());
    return request.isFromFormat1()
        ? included == null && createdAt.isBefore(request.getErasedAt())
        : included == null || included.completedAt() == null;
  }

  /**
   * Durably adds {@code request} of {@code source}, unless the backup has it or doesn't need it.
   */
  void addRequest(ErasureRequest request, MetadataStore source) throws IOException {
    Path directory = backup.getRoot().resolve(DIRECTORY);
    Path file = directory.resolve(request.id() + FILE_SUFFIX);
    if (!predates(request)
        || request.equals(includedRequests.get(request.id()))
        || containsRequest(file, request)) {
      return;
    }
    if (!Files.isDirectory(directory)) {
      Files.createDirectory(directory);
      BackupDirectory.syncPath(backup.getRoot());
    }
    Path partial = Files.createTempFile(directory, ".", ".partial");
    try {
      try (Writer out =
          new OutputStreamWriter(
              new GZIPOutputStream(Files.newOutputStream(partial), 1 << 16), UTF_8)) {
        for (MetadataRecord record : ErasureLog.listRecords(source, request)) {
          out.append(Json.write(record)).append('\n');
        }
      }
      BackupDirectory.syncPath(partial);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      BackupDirectory.syncPath(directory);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /**
   * Returns the metadata records of the erasures that were added after the backup was made.
   *
   * @throws InvalidInputException if one of their files is damaged
   */
  List<MetadataRecord> readAddedRecords() throws IOException {
    Path directory = backup.getRoot().resolve(DIRECTORY);
    if (Files.notExists(directory)) {
      return List.of();
    }
    List<MetadataRecord> records = new ArrayList<>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.filter(BackupErasures::isErasureFile).toList()) {
        try (BufferedReader reader = openFile(file)) {
          reader.lines().forEach(line -> records.add(Json.read(line, MetadataRecord.class)));
        } catch (IOException | UncheckedIOException e) {
          throw backup.createDamagedException(
              "%s can't be read (%s)".formatted(backup.getRoot().relativize(file), e.getMessage()));
        }
      }
    }
    return List.copyOf(records);
  }

  private static boolean isErasureFile(Path file) {
    String name = file.getFileName().toString();
    return name.endsWith(FILE_SUFFIX) && !name.startsWith(".");
  }

  /** Reads only the first line, which holds the request. */
  private static boolean containsRequest(Path file, ErasureRequest request) {
    try (BufferedReader reader = openFile(file)) {
      MetadataRecord expected =
          new MetadataRecord(
              MetadataTypes.ERASURE_REQUEST.name(), request.id(), Json.write(request));
      return Json.write(expected).equals(reader.readLine());
    } catch (IOException missingOrDamaged) {
      return false;
    }
  }

  private static BufferedReader openFile(Path file) throws IOException {
    InputStream in = Files.newInputStream(file);
    try {
      return new BufferedReader(new InputStreamReader(new GZIPInputStream(in, 1 << 16), UTF_8));
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }
}
