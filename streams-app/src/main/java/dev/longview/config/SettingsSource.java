package dev.longview.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.errors.InvalidInputException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A parsed configuration file, retained so that it can be read again with a history's stored values
 * for the keys that it omits.
 */
public final class SettingsSource {
  private final String name;
  private final JsonNode tree;
  private final ReferenceResolver referenceResolver;
  private final boolean complete;

  private SettingsSource(
      String name, JsonNode tree, ReferenceResolver referenceResolver, boolean complete) {
    this.name = name;
    this.tree = tree;
    this.referenceResolver = referenceResolver;
    this.complete = complete;
  }

  public static SettingsSource empty() {
    return new SettingsSource(
        "the defaults", NullNode.getInstance(), ReferenceResolver.NONE, false);
  }

  public static SettingsSource ofFile(Path file, Map<String, String> environment) {
    String name = file.toString();
    ReferenceResolver referenceResolver =
        new ReferenceResolver(environment, file.toAbsolutePath().resolveSibling(""));
    return new SettingsSource(name, YamlTree.of(name, readText(file)), referenceResolver, false);
  }

  public static SettingsSource ofText(String yaml) {
    String name = "the configuration";
    return new SettingsSource(name, YamlTree.of(name, yaml), ReferenceResolver.NONE, false);
  }

  public static String readText(Path file) {
    try {
      return TextFile.read(file);
    } catch (CharacterCodingException e) {
      throw new InvalidInputException(file + " is not UTF-8. Save it as UTF-8.", e);
    } catch (IOException e) {
      throw new InvalidInputException("Can't read the configuration file " + file + ".", e);
    }
  }

  /** False until stored values are added. Limits that depend on an omitted key are not checked. */
  boolean isComplete() {
    return complete;
  }

  /** Returns this file as if it also had {@code values}, by key. */
  public SettingsSource withStoredValues(Map<String, String> values) {
    ObjectNode merged =
        tree instanceof ObjectNode object
            ? object.deepCopy()
            : JsonNodeFactory.instance.objectNode();
    values.forEach((key, value) -> {
      int dotIndex = key.indexOf('.');
      ObjectNode parent =
          dotIndex < 0 ? merged : merged.withObjectProperty(key.substring(0, dotIndex));
      parent.put(key.substring(dotIndex + 1), value);
    });
    String description = values.isEmpty() ? name : name + " with the stored " + values;
    return new SettingsSource(description, merged, referenceResolver, true);
  }

  /**
   * Applies {@code reader} to the root mapping.
   *
   * @throws InvalidInputException listing every invalid value, and every key that was not read
   */
  public <T> T read(Function<Section, T> reader) {
    if (!tree.isObject() && !tree.isNull()) {
      throw new InvalidInputException(name + " must be a mapping of settings, such as zone: UTC");
    }
    Section root = Section.createRoot(tree, referenceResolver);
    T settings = reader.apply(root);
    List<String> errors = root.collectErrors().stream().distinct().toList();
    if (!errors.isEmpty()) {
      throw new InvalidInputException("Can't use " + name + ":\n  " + String.join("\n  ", errors));
    }
    return settings;
  }

  /** Returns only the name, since the tree may contain secrets. */
  @Override
  public String toString() {
    return name;
  }
}
