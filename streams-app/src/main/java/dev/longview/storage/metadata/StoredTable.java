package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.TopicSetup;

/**
 * The current stored definition of a table, keyed by its name. It is written after the table's
 * topics are created.
 *
 * @param noInput whether the table has no input topic because it was added at run time. Such a
 *     table leaves the topology unchanged, so no instance has to restart.
 */
public record StoredTable(
    TableDefinition definition,
    int schemaId,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean noInput) {
  public StoredTable(TableDefinition definition, int schemaId) {
    this(definition, schemaId, false);
  }

  public boolean hasInputTopic() {
    return !noInput && TopicSetup.allowsInputTopic(definition);
  }

  public TopicSetup.TableTopics toTopics() {
    return new TopicSetup.TableTopics(getName(), hasInputTopic());
  }

  @JsonIgnore
  public String getName() {
    return definition.name();
  }
}
