package dev.longview.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * One mapping of the configuration file. Reading a key marks it as known, so that {@link
 * #collectErrors()} can report unknown keys. An invalid value is recorded as an error with its path
 * and is read as missing, so that all errors are reported together.
 */
public final class Section {
  /**
   * State shared between sections.
   *
   * @param unresolvedReferences receives the references that can't be resolved; outside a source,
   *     it is the same list as {@code errors}
   */
  private record Context(
      ReferenceResolver referenceResolver,
      List<String> errors,
      List<String> unresolvedReferences) {}

  private final String path;
  private final JsonNode node;
  private final Context context;
  private final Set<String> knownKeys = new TreeSet<>();
  private final Map<String, Section> children = new LinkedHashMap<>();

  private Section(String path, JsonNode node, Context context) {
    this.path = path;
    this.node = node;
    this.context = context;
  }

  static Section createRoot(JsonNode node, ReferenceResolver referenceResolver) {
    List<String> errors = new ArrayList<>();
    return new Section("", node, new Context(referenceResolver, errors, errors));
  }

  public boolean isEmpty() {
    return node.isEmpty();
  }

  public List<String> listKeys() {
    return node.propertyStream().map(Map.Entry::getKey).toList();
  }

  /** Whether {@code key} is set. An empty list counts as not set. */
  public boolean has(String key) {
    JsonNode value = node.path(key);
    return value.isArray() ? !value.isEmpty() : node.hasNonNull(key);
  }

  public boolean isMapping(String key) {
    return node.path(key).isObject();
  }

  /** Whether the entire value is one reference to an environment variable or a file. */
  public boolean isReference(String key) {
    return ReferenceResolver.isReference(node.path(key).asText());
  }

  /** Returns the mapping under {@code key}, or an empty section if there is none. */
  public Section getSection(String key) {
    return getChild(key, context);
  }

  /**
   * Like {@link #getSection}, but an unresolved reference is passed to {@link #createDeferred}
   * instead of being an error.
   */
  public Section getSourceSection(String key) {
    return getChild(
        key, new Context(context.referenceResolver(), context.errors(), new ArrayList<>()));
  }

  /**
   * Wraps {@code value} with this source's unresolved references. Call it after all the source's
   * keys have been read.
   */
  public <T> Deferred<T> createDeferred(Optional<T> value) {
    return new Deferred<>(value, context.unresolvedReferences());
  }

  private Section getChild(String key, Context childContext) {
    knownKeys.add(key);
    if (has(key) && !isMapping(key)) {
      addError(key, "must be a mapping of names to values");
    }
    JsonNode child = isMapping(key) ? node.path(key) : MissingNode.getInstance();
    return children.computeIfAbsent(key, k -> new Section(getKeyPath(k), child, childContext));
  }

  /**
   * Like {@link #getSection}, but a scalar is treated as a mapping whose only key is {@code
   * innerKey}.
   */
  Section getSectionOrWrapScalar(String key, String innerKey) {
    if (!has(key) || isMapping(key)) {
      return getSection(key);
    }
    knownKeys.add(key);
    JsonNode mapping = JsonNodeFactory.instance.objectNode().set(innerKey, node.path(key));
    return new Section(getKeyPath(key), mapping, context);
  }

  /**
   * Prevents {@code key} from being reported as unknown, for when its parent already has an error.
   */
  void ignoreKey(String key) {
    knownKeys.add(key);
  }

  /** Returns the value as text, with {@code ${ENV_VAR}} and {@code ${file:PATH}} interpolated. */
  public Optional<String> readText(String key) {
    knownKeys.add(key);
    if (!has(key)) {
      return Optional.empty();
    }
    return readText(key, node.path(key), "must be a single value");
  }

  private Optional<String> readText(String key, JsonNode value, String errorMessage) {
    if (!value.isTextual()) {
      addError(key, errorMessage);
      return Optional.empty();
    }
    try {
      return Optional.of(context.referenceResolver().interpolate(value.asText()));
    } catch (IllegalArgumentException e) {
      context.unresolvedReferences().add(getKeyPath(key) + ": " + e.getMessage());
      return Optional.empty();
    }
  }

  public String readRequiredText(String key) {
    if (!has(key)) {
      addError(key, "is missing");
    }
    return readText(key).orElse("");
  }

  /**
   * Parses the value with {@code parser}.
   *
   * @param expected describes a valid value, for the error that is recorded if {@code parser}
   *     throws
   */
  public <T> Optional<T> readValue(String key, String expected, Function<String, T> parser) {
    Optional<String> text = readText(key);
    try {
      return text.map(parser);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      // Quote the text before interpolation, since the value of ${NAME} may be a secret.
      addError(key, "must be " + expected + ", not \"" + node.path(key).asText() + "\"");
      return Optional.empty();
    }
  }

  public Optional<Integer> readInt(String key, int min, int max) {
    return readValue(
        key,
        "a whole number from " + min + " to " + max,
        text ->
            Optional.of(Integer.valueOf(text))
                .filter(number -> number >= min && number <= max)
                .orElseThrow(IllegalArgumentException::new));
  }

  public Optional<Boolean> readBoolean(String key) {
    return readValue(
        key,
        "true or false",
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              case "true", "yes", "on" -> true;
              case "false", "no", "off" -> false;
              default -> throw new IllegalArgumentException(text);
            });
  }

  /** Reads one of {@code choices}, written in lower case with hyphens. */
  public <T> Optional<T> readChoice(String key, T[] choices) {
    Map<String, T> byLabel = new LinkedHashMap<>();
    for (T choice : choices) {
      byLabel.put(choice.toString().toLowerCase(Locale.ROOT).replace('_', '-'), choice);
    }
    return readValue(
        key,
        "one of " + String.join(", ", byLabel.keySet()),
        text ->
            Optional.ofNullable(byLabel.get(text.toLowerCase(Locale.ROOT)))
                .orElseThrow(IllegalArgumentException::new));
  }

  public Optional<Duration> readDuration(String key) {
    return readValue(
        key, "a duration such as 90 minutes, 24 hours or 14 days", DurationParser::parseDuration);
  }

  /** Reads a duration of at most {@code maxMinutes} minutes. */
  public Optional<Duration> readDuration(String key, int maxMinutes) {
    return readValue(
        key,
        "a duration such as 30 seconds, up to " + maxMinutes + " minutes",
        text ->
            Optional.of(DurationParser.parseDuration(text))
                .filter(duration -> duration.compareTo(Duration.ofMinutes(maxMinutes)) <= 0)
                .orElseThrow(IllegalArgumentException::new));
  }

  public Optional<ZoneId> readZone(String key) {
    return readValue(key, "a zone such as UTC, \"-06:00\" or Europe/Paris", Settings::parseZone);
  }

  /** Reads a path, and resolves it against the configuration file's directory. */
  public Optional<Path> readPath(String key) {
    return readValue(
        key, "a path", text -> context.referenceResolver().baseDirectory().resolve(text));
  }

  /** Reads a list of strings. A scalar is treated as a list of one. */
  public List<String> readStringList(String key) {
    if (!node.path(key).isArray()) {
      return readText(key).stream().toList();
    }
    knownKeys.add(key);
    return node.path(key)
        .valueStream()
        .flatMap(item -> readText(key, item, "must be a list of single values").stream())
        .toList();
  }

  public void addError(String key, String message) {
    context.errors().add(getKeyPath(key) + ": " + message);
  }

  /**
   * Returns all errors in the file. Call it once, on the root section, after all keys have been
   * read.
   */
  List<String> collectErrors() {
    for (String key : listKeys()) {
      if (!knownKeys.contains(key)) {
        addError(key, "is not a setting; here they are " + String.join(", ", knownKeys));
      }
    }
    children.values().forEach(Section::collectErrors);
    return context.errors();
  }

  /** Returns the path of this section, such as {@code sources.sftp}. */
  public String getPath() {
    return path;
  }

  private String getKeyPath(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }
}
