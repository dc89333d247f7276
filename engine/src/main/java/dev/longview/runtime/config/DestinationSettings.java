package dev.longview.runtime.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.config.Deferred;
import dev.longview.config.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * One entry under {@code destinations}.
 *
 * @param tableNames empty for every table
 */
public record DestinationSettings(
    String name, String kind, List<String> tableNames, Deferred<DestinationTarget> target) {
  /** Reads the section of one kind of target. It is empty only after an error has been recorded. */
  private interface TargetReader {
    Optional<? extends DestinationTarget> read(Section section);
  }

  private static final Pattern NAME_PATTERN = Pattern.compile("[A-Za-z][A-Za-z0-9_-]{0,63}");

  private static final Map<String, TargetReader> READERS_BY_KIND =
      new TreeMap<>(
          Map.of(
              DirectoryTarget.KIND,
              DirectoryTarget::read,
              DataExtensionTarget.KIND,
              DataExtensionTarget::read,
              IcebergTarget.KIND,
              IcebergTarget::read,
              SftpTarget.KIND,
              SftpTarget::read));

  /** Identifies the target, which must be resolved, for which a cursor is valid. */
  public String computeTargetDigest() {
    return UUID.nameUUIDFromBytes((kind + " " + target.get().formatIdentity()).getBytes(UTF_8))
        .toString();
  }

  static List<DestinationSettings> readAll(Section root) {
    Section destinations = root.getSection("destinations");
    List<DestinationSettings> settings = new ArrayList<>();
    for (String name : destinations.listKeys()) {
      if (!NAME_PATTERN.matcher(name).matches()) {
        destinations.addError(
            name, "must be a letter, then up to 63 letters, digits, underscores or hyphens");
      }
      read(destinations, name).ifPresent(settings::add);
    }
    return List.copyOf(settings);
  }

  private static Optional<DestinationSettings> read(Section destinations, String name) {
    Section section = destinations.getSourceSection(name);
    List<String> tableNames =
        section.readStringList("tables").stream()
            .map(table -> table.toLowerCase(Locale.ROOT))
            .distinct()
            .toList();
    List<DestinationSettings> candidates = new ArrayList<>();
    READERS_BY_KIND.forEach((kind, reader) -> {
      Section targetSection = section.getSection(kind);
      if (section.isMapping(kind)) {
        Optional<DestinationTarget> target =
            reader.read(targetSection).map(DestinationTarget.class::cast);
        candidates.add(
            new DestinationSettings(name, kind, tableNames, section.createDeferred(target)));
      }
    });
    if (candidates.size() != 1) {
      destinations.addError(
          name, "must have exactly one of " + String.join(", ", READERS_BY_KIND.keySet()));
      return Optional.empty();
    }
    // Only a mirror of the history may receive every table without naming it.
    if (!section.has("tables") && !section.isMapping("iceberg")) {
      section.addError("tables", "is missing: name the tables to deliver");
    }
    if (section.isMapping(DataExtensionTarget.KIND) && tableNames.size() > 1) {
      section.addError("tables", "must name one table, since a data extension holds one");
    }
    return Optional.of(candidates.getFirst());
  }
}
