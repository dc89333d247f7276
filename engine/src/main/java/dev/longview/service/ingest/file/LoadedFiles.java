package dev.longview.service.ingest.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.config.Settings;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.file.RowFileReader;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.metadata.WriteOperation;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which files earlier loads have read. Files are identified by content and read options,
 * because names repeat.
 *
 * <p>In a last-loaded table, repeated content can be a real update: a subscriber whose status is
 * held on Monday and active on Tuesday may be held again on Wednesday. So a file for such a table
 * is skipped only if its modification time also equals that of the loaded file.
 */
final class LoadedFiles {
  private static final Pattern ZIP_NAME = Pattern.compile("(?i)\\.zip(\\.\\w+)?$");

  private final Map<String, List<String>> tablesByContent = new HashMap<>();
  private final Set<String> fingerprints = new HashSet<>();
  private final Set<String> lastLoadedTables = new HashSet<>();
  private final Set<String> modifiedTables = new HashSet<>();
  private final String readSettings;

  LoadedFiles(List<WriteOperation> loads, Settings settings, FileRequest request) {
    for (TableDefinition table : settings.listDefinitions()) {
      if (table.mergeRule().isLastLoaded()) {
        lastLoadedTables.add(table.name());
      }
    }
    ReadOptions options = request.options();
    List<@Nullable Object> parts = new ArrayList<>();
    Collections.addAll(parts, options.table(), options.dateOrder(), options.encoding());
    Collections.addAll(parts, options.columns(), options.renames(), options.plainQuotes());
    parts.add(Objects.requireNonNullElse(options.zone(), settings.zone()).normalized());
    parts.add(request.days() == null ? null : request.days().from() + "/" + request.days().to());
    readSettings = parts.toString();
    loads.forEach(this::applyLoad);
  }

  /**
   * Lists the loads, excluding those that loaded files into a table that has since had a data loss.
   * The files that release 0.1.0 did not store completely are omitted.
   */
  static List<WriteOperation> listIntactLoads(MetadataStore metadataStore) {
    Map<String, Long> lastAffectedLoadIds =
        metadataStore.getAll(MetadataTypes.DATA_LOSS).stream()
            .collect(Collectors.toMap(DataLoss::getSourceTable, DataLoss::lastLoadId, Math::max));
    Optional<TableSeed> seed = TableSeed.find(metadataStore);
    return WriteOperation.listAll(metadataStore).stream()
        .filter(load ->
            load.sources().stream()
                .flatMap(source -> source.tables().stream())
                .allMatch(table -> load.id() > lastAffectedLoadIds.getOrDefault(table, 0L)))
        .map(load ->
            seed.map(found -> load.withoutSources(source -> isIncomplete(load, source, found)))
                .orElse(load))
        .toList();
  }

  /** Release 0.1.0 dropped repeat opens, and ignored the NotSent.csv of a zip file. */
  private static boolean isIncomplete(
      WriteOperation load, WriteOperation.Source source, TableSeed seed) {
    return seed.hasMissed(load, source)
        || (load.id() <= seed.lastLoadId() && ZIP_NAME.matcher(source.name()).find());
  }

  private void applyLoad(WriteOperation load) {
    if (!load.retracted().isEmpty()) {
      // These tables may now lack rows of the files loaded earlier.
      tablesByContent.values().removeIf(tables -> !Collections.disjoint(tables, load.retracted()));
      fingerprints.removeIf(fingerprint ->
          !tablesByContent.containsKey(WriteOperation.Source.getContentHash(fingerprint)));
    } else if (load.hasSucceeded()) {
      for (WriteOperation.Source source : load.sources()) {
        if (source.fingerprint() != null) {
          fingerprints.add(source.fingerprint());
          tablesByContent.put(
              WriteOperation.Source.getContentHash(source.fingerprint()), source.tables());
        }
      }
    }
  }

  /**
   * Identifies a file under this load's read options. Two CRCs and the size are sufficiently
   * collision-resistant, at a tenth of the cost of a cryptographic hash.
   *
   * @param namedTables the tables that the file name implies; files of opens and of complaints can
   *     have identical content
   */
  String computeFingerprint(InputFile file, List<String> namedTables) {
    CRC32 crc32 = new CRC32();
    CRC32C crc32c = new CRC32C();
    long size = 0;
    byte[] buffer = new byte[1 << 16];
    try (InputStream content = file.content().open()) {
      for (int count = content.read(buffer); count >= 0; count = content.read(buffer)) {
        crc32.update(buffer, 0, count);
        crc32c.update(buffer, 0, count);
        size += count;
      }
    } catch (IOException e) {
      throw RowFileReader.translateException(file, e);
    }
    String hashInput =
        List.of(size, crc32.getValue(), crc32c.getValue(), namedTables) + readSettings;
    return UUID.nameUUIDFromBytes(hashInput.getBytes(UTF_8)).toString()
        + WriteOperation.Source.TIME_SEPARATOR
        + file.modified();
  }

  boolean isLoaded(String fingerprint) {
    List<String> tables = tablesByContent.get(WriteOperation.Source.getContentHash(fingerprint));
    if (tables == null) {
      return false;
    }
    return Collections.disjoint(tables, lastLoadedTables)
        || (fingerprints.contains(fingerprint) && Collections.disjoint(tables, modifiedTables));
  }

  /**
   * Records that a file is being loaded into {@code tables}, so that later files of its last-loaded
   * tables are loaded again to preserve the order.
   */
  void markModified(List<String> tables) {
    tables.stream().filter(lastLoadedTables::contains).forEach(modifiedTables::add);
  }
}
