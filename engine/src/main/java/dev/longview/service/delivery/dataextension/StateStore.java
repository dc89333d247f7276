package dev.longview.service.delivery.dataextension;

import dev.longview.storage.metadata.DataExtensionState;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.function.UnaryOperator;

/** Reads and durably updates the {@link DataExtensionState} of one data extension. */
final class StateStore {
  private final KafkaMetadataStore metadataStore;
  private final String id;
  private DataExtensionState state;

  StateStore(KafkaMetadataStore metadataStore, String id) {
    this.metadataStore = metadataStore;
    this.id = id;
    metadataStore.refresh();
    state = metadataStore.get(MetadataTypes.DATA_EXTENSION, id).orElse(DataExtensionState.INITIAL);
  }

  DataExtensionState getState() {
    return state;
  }

  void updateState(UnaryOperator<DataExtensionState> change) {
    DataExtensionState newState = change.apply(state);
    if (!newState.equals(state)) {
      metadataStore.put(MetadataTypes.DATA_EXTENSION, id, newState);
      state = newState;
    }
  }
}
