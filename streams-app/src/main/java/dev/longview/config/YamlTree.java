package dev.longview.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.errors.InvalidInputException;
import java.io.StringReader;
import java.util.Objects;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * Parses YAML, and keeps each scalar as its source text: YAML's implicit typing would read the
 * password 0123 as the octal number 83. Error messages never quote a value, which may be a secret.
 */
final class YamlTree {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final char NO_BREAK_SPACE = '\u00a0';
  private static final String NEEDS_QUOTES_MESSAGE = "a value that starts with * or ! needs quotes";

  private final String sourceName;

  private YamlTree(String sourceName) {
    this.sourceName = sourceName;
  }

  /**
   * Parses {@code yaml}. Returns a null node if it has no content.
   *
   * @param sourceName identifies the text in error messages
   */
  static JsonNode of(String sourceName, String yaml) {
    // Text pasted from a web page can contain invisible no-break spaces.
    return new YamlTree(sourceName).parse(yaml.replace(NO_BREAK_SPACE, ' '));
  }

  private JsonNode parse(String yaml) {
    LoaderOptions options = new LoaderOptions();
    options.setMergeOnCompose(true);
    JsonNode tree = NODES.nullNode();
    try {
      for (Node document : new Yaml(options).composeAll(new StringReader(yaml))) {
        if (tree.isNull()) {
          tree = convertNode(document);
        } else if (!document.getTag().equals(Tag.NULL)) {
          throw createSyntaxError(
              document.getStartMark(), "--- starts a second document; take it out");
        }
      }
    } catch (MarkedYAMLException e) {
      throw createSyntaxError(e.getProblemMark(), describeFailure(e));
    } catch (YAMLException e) {
      throw new InvalidInputException(sourceName + " is not valid YAML: " + e.getMessage());
    }
    return tree;
  }

  private JsonNode convertNode(Node node) {
    if (!node.getTag().startsWith(Tag.PREFIX)) {
      throw createSyntaxError(node.getStartMark(), NEEDS_QUOTES_MESSAGE);
    }
    if (node.isTwoStepsConstruction()) {
      throw createSyntaxError(node.getStartMark(), "an alias refers to a node that contains it");
    }
    if (node instanceof MappingNode mapping) {
      return convertMapping(mapping);
    }
    if (node instanceof SequenceNode list) {
      return NODES.arrayNode().addAll(list.getValue().stream().map(this::convertNode).toList());
    }
    return node.getTag().equals(Tag.NULL)
        ? NODES.nullNode()
        : NODES.textNode(((ScalarNode) node).getValue());
  }

  private JsonNode convertMapping(MappingNode mapping) {
    ObjectNode object = NODES.objectNode();
    for (NodeTuple entry : mapping.getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw createSyntaxError(entry.getKeyNode().getStartMark(), "a key must be a name");
      }
      if (object.replace(key.getValue(), convertNode(entry.getValueNode())) != null) {
        throw createSyntaxError(key.getStartMark(), "the key " + key.getValue() + " is repeated");
      }
    }
    return object;
  }

  private static String describeFailure(MarkedYAMLException failure) {
    String problem = Objects.toString(failure.getProblem());
    if (problem.startsWith("found undefined")) {
      return NEEDS_QUOTES_MESSAGE;
    }
    if (problem.endsWith("but got {")) {
      return "inside [...] or {...}, a value with ${NAME} needs quotes";
    }
    return failure.getContext() == null ? problem : failure.getContext() + ": " + problem;
  }

  private InvalidInputException createSyntaxError(Mark position, String cause) {
    return new InvalidInputException(
        sourceName + " is not valid YAML near line " + (position.getLine() + 1) + ": " + cause);
  }
}
