package dev.longview.streams.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/** Converts the erasures of format 1, which has one metadata entry for each digest, to requests. */
public final class ErasureMigration {
  /** Limits the heap that a write needs, since there can be millions of entries. */
  private static final int REMOVALS_PER_WRITE = 100_000;

  private ErasureMigration() {}

  /**
   * Stores the requests, and then removes the entries of format 1. If it is interrupted, the next
   * call converts the remaining entries again, which rejects no additional row.
   */
  public static void migrate(KafkaMetadataStore metadataStore) {
    Map<String, String> boundsByDigest = metadataStore.getJsonById(MetadataTypes.ERASURE.name());
    metadataStore.write(createRequests(boundsByDigest));
    boundsByDigest.keySet().stream()
        .gather(Gatherers.windowFixed(REMOVALS_PER_WRITE))
        .forEach(digests -> metadataStore.remove(MetadataTypes.ERASURE, digests));
  }

  /** Returns a view of {@code metadataStore} that also has the requests of {@link #migrate}. */
  public static MetadataStore createMigratedView(MetadataStore metadataStore) {
    List<MetadataRecord> records =
        createRequests(metadataStore.getJsonById(MetadataTypes.ERASURE.name())).toRecords();
    if (records.isEmpty()) {
      return metadataStore;
    }
    return typeName -> {
      Map<String, String> jsonById = new HashMap<>(metadataStore.getJsonById(typeName));
      jsonById.putAll(MetadataStore.of(records).getJsonById(typeName));
      return jsonById;
    };
  }

  /**
   * Digests with equal bounds form one request. Its id depends only on its content, so the
   * migrations of a history and of its backup agree.
   */
  private static MetadataBatch createRequests(Map<String, String> boundsByDigest) {
    Map<String, List<String>> digestsByBounds = new HashMap<>();
    boundsByDigest.forEach((digest, json) ->
        digestsByBounds.computeIfAbsent(json, _ -> new ArrayList<>()).add(digest));
    MetadataBatch batch = new MetadataBatch();
    digestsByBounds.forEach((json, digests) -> {
      DigestChunks chunks = new DigestChunks(digests.size());
      byte[] digestXor = new byte[SubjectDigests.DIGEST_BYTES];
      for (String hex : digests) {
        byte[] digest = HexFormat.of().parseHex(hex);
        chunks.add(digest);
        for (int index = 0; index < digestXor.length; index++) {
          digestXor[index] ^= digest[index];
        }
      }
      String id =
          UUID.nameUUIDFromBytes((json + HexFormat.of().formatHex(digestXor)).getBytes(UTF_8))
              .toString();
      ErasureRequest request =
          new ErasureRequest(
              id, null, null, extendToOpenEvents(Json.read(json, Erasure.class)), List.of(), null);
      batch.put(MetadataTypes.ERASURE_REQUEST, id, chunks.appendTo(request, batch));
    });
    return batch;
  }

  /** Format 1 has no table {@code open_events}, so it gets the bound of the other opens. */
  private static Erasure extendToOpenEvents(Erasure bounds) {
    return Stream.of(BuiltInTables.OPENS, BuiltInTables.LAST_OPENS)
        .flatMap(table -> Stream.ofNullable(bounds.ahead().get(table.name())))
        .max(Comparator.naturalOrder())
        .map(bound ->
            bounds.mergeWith(
                new Erasure(bounds.upTo(), Map.of(BuiltInTables.OPEN_EVENTS.name(), bound))))
        .orElse(bounds);
  }
}
