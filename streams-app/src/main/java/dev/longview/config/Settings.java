package dev.longview.config;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.table.TableDefinition;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;

/**
 * The settings of the tables, the topology and its storage, with their defaults filled in.
 *
 * @param zone reads dates that carry no offset, and defines a day
 * @param tables the built-in tables, then the user's, except the derived ones
 * @param keyring the keys of the secure columns; empty for the file in the data directory
 * @param registry empty in embedded mode
 */
public record Settings(
    ZoneId zone,
    List<TableSettings> tables,
    List<DerivedTableSettings> derivedTables,
    StorageRetentionConfig storageRetention,
    KafkaSettings kafka,
    Optional<Path> keyring,
    Optional<RegistrySettings> registry,
    Duration queryTimeout) {

  /** Marketing Cloud's system time zone: Central Standard Time all year. */
  public static final ZoneId DEFAULT_ZONE = ZoneOffset.ofHours(-6);

  /** Reads the sections of {@code source} that this record covers. */
  public static Settings read(Section root, SettingsSource source) {
    KafkaSettings kafka = KafkaSettings.read(root);
    ZoneId zone = root.readZone("zone").orElse(DEFAULT_ZONE);

    return new Settings(
        zone,
        TableSettings.readAll(
            root.getSection("tables"), root.getSectionOrWrapScalar("retention", "period")),
        DerivedTableSettings.readAll(root.getSection("tables")),
        StorageRetentionConfig.read(root, source.isComplete()),
        kafka,
        root.readPath("keyring"),
        RegistrySection.read(root, kafka),
        root.getSection("sql").readDuration("timeout").orElse(Duration.ofMinutes(5)));
  }

  /** Like {@link ZoneId#of}, but "UTC" is case-insensitive. */
  public static ZoneId parseZone(String name) {
    return ZoneId.of(name.equalsIgnoreCase("utc") ? "UTC" : name);
  }

  public List<TableDefinition> listDefinitions() {
    return tables.stream().map(TableSettings::definition).toList();
  }

  /** Returns the declaration of the derived table called {@code name}, ignoring case. */
  public Optional<DerivedTableSettings> findDerivedTable(String name) {
    return derivedTables.stream().filter(table -> table.name().equalsIgnoreCase(name)).findFirst();
  }

  /** Throws {@link InvalidInputException} if {@code name} is that of a derived table. */
  public void checkNotDerived(String name) {
    if (findDerivedTable(name).isPresent()) {
      throw new InvalidInputException(
          "%s is a derived table. Only `longview refresh` writes its rows, and it has no input or retention policy of its own."
              .formatted(name));
    }
  }

  /**
   * Returns the table called {@code name}, ignoring case.
   *
   * @throws InvalidInputException if there is none
   */
  public TableSettings getTable(String name) {
    for (TableSettings table : tables) {
      if (table.definition().name().equalsIgnoreCase(name)) {
        return table;
      }
    }
    checkNotDerived(name);
    List<String> names = listDefinitions().stream().map(TableDefinition::name).toList();
    throw new InvalidInputException(
        "There is no table " + name + ". The tables are " + String.join(", ", names) + ".");
  }
}
