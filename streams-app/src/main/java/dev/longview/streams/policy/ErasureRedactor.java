package dev.longview.streams.policy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.longview.common.json.Json;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Replaces the keys, email addresses and mobile numbers of erased people in file names and other
 * free text. It looks up the digest of each substring that could be one, so it also works for a
 * restore, which does not have the identifiers. Not thread-safe.
 */
public final class ErasureRedactor {
  /** Replaces an identifier. */
  public static final String PLACEHOLDER = "[erased]";

  /** The JSON fields that hold file names or free text, by the name of the metadata type. */
  private static final Map<String, Set<String>> TEXT_FIELDS =
      Map.of(
          MetadataTypes.WRITE_OPERATION.name(), Set.of("name", "error"),
          MetadataTypes.AUDIT.name(), Set.of("rows"),
          MetadataTypes.GAP_ACKNOWLEDGEMENT.name(), Set.of("reason"));

  private static final String WATCHED_FILE_TYPE_PREFIX = "watch.";
  private static final int MAX_IDENTIFIER_CHARACTERS = 254;
  private static final int MAX_IDENTIFIER_TOKENS = 48;

  /** Text that is far more likely to be part of a date, a count or a word than to be a key. */
  private static final Pattern TOO_SHORT = Pattern.compile("\\d{1,4}|.{1,2}");

  private final ErasureIndex index;
  private final SubjectDigests digests;
  private final Map<String, String> redactedDirectories = new HashMap<>();

  public ErasureRedactor(MetadataStore metadataStore) {
    index = new ErasureIndex(metadataStore);
    digests = new SubjectDigests(HistoryManifest.of(metadataStore).orElseThrow());
  }

  /**
   * Returns the id that replaces {@code relativePath} in the entry of a watched file, if the path
   * names an erased person. The file is then still known to have been processed.
   */
  public static String formatRedactedFileId(HistoryManifest manifest, String relativePath) {
    return new SubjectDigests(manifest).formatFileId(relativePath);
  }

  /** Returns the puts and removals that redact {@code records}; none if they name nobody. */
  public MetadataBatch createChanges(Collection<MetadataRecord> records) {
    MetadataBatch changes = new MetadataBatch();
    for (MetadataRecord record : index.isEmpty() ? List.<MetadataRecord>of() : records) {
      String json = record.json();
      Set<String> fields = TEXT_FIELDS.get(record.kind());
      if (json != null && fields != null) {
        JsonNode original = Json.read(json, JsonNode.class);
        JsonNode redacted = redactFields(original.deepCopy(), "", fields);
        if (!redacted.equals(original)) {
          changes.copyRecords(
              List.of(new MetadataRecord(record.kind(), record.id(), Json.write(redacted))));
        }
      } else if (record.kind().startsWith(WATCHED_FILE_TYPE_PREFIX)
          && !record.id().startsWith(PLACEHOLDER)
          && !redactPath(record.id()).equals(record.id())) {
        changes.copyRecords(
            List.of(
                new MetadataRecord(record.kind(), record.id(), null),
                new MetadataRecord(record.kind(), digests.formatFileId(record.id()), json)));
      }
    }
    return changes;
  }

  /** Returns {@code records} with the changes of {@link #createChanges} applied. */
  public List<MetadataRecord> redactRecords(Collection<MetadataRecord> records) {
    return new MetadataBatch()
        .copyRecords(records).copyRecords(createChanges(records).toRecords()).toRecords().stream()
            .filter(record -> record.json() != null)
            .toList();
  }

  /** Like {@link #redactText}, but faster for many paths in one directory. */
  public String redactPath(String path) {
    int nameStart = path.lastIndexOf('/') + 1;
    return redactedDirectories.computeIfAbsent(path.substring(0, nameStart), this::redactText)
        + redactText(path.substring(nameStart));
  }

  /** Replaces each identifier that starts and ends at a boundary between tokens. */
  String redactText(String text) {
    int[] boundaries =
        IntStream.rangeClosed(0, text.length())
            .filter(offset -> isBoundary(text, offset))
            .toArray();
    StringBuilder redacted = new StringBuilder();
    int first = 0;
    while (first < boundaries.length - 1) {
      boolean isPlaceholder = text.startsWith(PLACEHOLDER, boundaries[first]);
      int last =
          isPlaceholder
              ? Arrays.binarySearch(boundaries, boundaries[first] + PLACEHOLDER.length())
              : findIdentifierEnd(text, boundaries, first);
      if (last > first) {
        redacted.append(PLACEHOLDER);
        first = last;
      } else {
        redacted.append(text, boundaries[first], boundaries[first + 1]);
        first++;
      }
    }
    return redacted.toString();
  }

  /** Returns the index of the boundary that ends the longest identifier at {@code first}, or -1. */
  private int findIdentifierEnd(String text, int[] boundaries, int first) {
    if (Character.isWhitespace(text.charAt(boundaries[first]))) {
      return -1;
    }
    for (int last = Math.min(boundaries.length - 1, first + MAX_IDENTIFIER_TOKENS);
        last > first;
        last--) {
      if (boundaries[last] - boundaries[first] <= MAX_IDENTIFIER_CHARACTERS
          && !Character.isWhitespace(text.charAt(boundaries[last] - 1))
          && isErased(text.substring(boundaries[first], boundaries[last]))) {
        return last;
      }
    }
    return -1;
  }

  private boolean isErased(String candidate) {
    return !TOO_SHORT.matcher(candidate).matches()
        && (digests.anyMatch(index, Kind.KEY, candidate, _ -> true)
            || digests.anyMatch(index, Kind.EMAIL_ADDRESS, candidate, _ -> true)
            || (Character.isDigit(candidate.charAt(candidate.length() - 1))
                && (Character.isDigit(candidate.charAt(0)) || candidate.charAt(0) == '+')
                && digests.anyMatch(index, Kind.MOBILE_NUMBER, candidate, _ -> true)));
  }

  /** A token is a run of digits, a word, a part of a word in camel case, or any other character. */
  private static boolean isBoundary(String text, int offset) {
    if (offset == 0 || offset == text.length()) {
      return true;
    }
    char previous = text.charAt(offset - 1);
    char next = text.charAt(offset);
    return Character.isDigit(previous)
        ? !Character.isDigit(next)
        : !Character.isLetter(previous)
            || !Character.isLetter(next)
            || (Character.isLowerCase(previous) && Character.isUpperCase(next));
  }

  private JsonNode redactFields(JsonNode node, String fieldName, Set<String> fields) {
    switch (node) {
      case ObjectNode object ->
          object
              .properties()
              .forEach(
                  field -> field.setValue(redactFields(field.getValue(), field.getKey(), fields)));
      case ArrayNode array -> {
        for (int element = 0; element < array.size(); element++) {
          array.set(element, redactFields(array.get(element), fieldName, fields));
        }
      }
      case TextNode text when fields.contains(fieldName) -> {
        return new TextNode(
            fieldName.equals("name") ? redactPath(text.textValue()) : redactText(text.textValue()));
      }
      default -> {}
    }
    return node;
  }
}
