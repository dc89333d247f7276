package dev.longview.service.delivery.dataextension;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.config.DataExtensionAddress;
import dev.longview.runtime.config.DataExtensionTarget;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.Destination;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.source.soap.DataExtensionClient;
import dev.longview.source.soap.DataExtensionField;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;

/** Keeps a data extension equal to one table, and creates it if it is missing. */
public final class DataExtensionDestination implements Destination {
  private final DataExtensionTarget target;
  private final RuntimeSettings settings;
  private final ZoneId apiZone;

  /** Throws {@link InvalidInputException} if the API credentials are missing. */
  public DataExtensionDestination(DataExtensionTarget target, RuntimeSettings settings) {
    this.target = target;
    this.settings = settings;
    apiZone = DataExtensionAddress.getApiSettings(settings).zone();
  }

  @Override
  public ChangeCounts deliver(Delivery delivery) {
    TableDelivery tableDelivery = delivery.tables().getFirst();
    TableDefinition table = tableDelivery.table();

    DataExtensionClient client = target.address().createClient(settings);
    List<DataExtensionField> fields = client.listFields();
    if (fields.isEmpty()) {
      if (tableDelivery.mode() == TableDelivery.Mode.ERASURES) {
        return ChangeCounts.NONE;
      }
      fields = createDataExtension(client, table, delivery);
    }
    String key = target.address().key();
    FieldMapping mapping = FieldMapping.match(table, key, fields, apiZone);
    if (!mapping.listUnmappedNames().isEmpty()) {
      delivery
          .noticeListener()
          .accept(
              Notice.warning(
                  "The data extension %s has no field for these columns of %s: %s."
                      .formatted(key, table.name(), String.join(", ", mapping.listUnmappedNames())),
                  "Add the fields in Contact Builder, and the next delivery fills them."));
    }
    try {
      return new Synchronizer(target, client, delivery, mapping).synchronizeRows();
    } catch (IOException | UncheckedIOException e) {
      throw new LongviewException(
          "Can't write the delivery's temporary files: "
              + e
              + ". Check the data directory's free space.",
          e);
    }
  }

  private List<DataExtensionField> createDataExtension(
      DataExtensionClient client, TableDefinition table, Delivery delivery) {
    String key = target.address().key();
    Optional<String> sendableName = FieldMapping.findSendableName(table);
    client.create(FieldMapping.defineFields(table), sendableName.orElse(null));
    List<DataExtensionField> fields = client.listFields();
    if (fields.isEmpty()) {
      throw new LongviewException(
          ("Marketing Cloud has no data extension with the external key %s after the request to create"
                  + " it. If one has that name, set `key` to its external key; otherwise check business_unit.")
              .formatted(key));
    }
    delivery
        .noticeListener()
        .accept(
            sendableName
                .map(name ->
                    Notice.note(
                        "Created the data extension %s, sendable by %s.".formatted(key, name)))
                .orElseGet(() ->
                    Notice.warning(
                        "Created the data extension %s, which is not sendable, because %s has no SubscriberKey or subject column."
                            .formatted(key, table.name()),
                        "To send to it, set its send relationship in Contact Builder.")));
    return fields;
  }
}
