package dev.longview.service.destination;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.DestinationSettings;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.storage.metadata.DeliveryState.Failure.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/** Sends each destination what changed since its cursors. */
public final class DeliveryService {
  private final HistoryRuntime runtime;

  public DeliveryService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Delivers the current version. A destination that fails or is held does not stop the others: it
   * adds a warning, and sets the result's status.
   *
   * @param names the destinations; empty for all
   * @throws InvalidInputException if a name is unknown, no destination is configured, or {@code
   *     options} confirm a change without naming its destination
   */
  public OperationResult<List<DeliveryOutcome>> deliver(
      List<String> names, DeliveryOptions options) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          List<DestinationSettings> selected = selectDestinations(names);
          if (options.confirm() && names.isEmpty() && selected.size() > 1) {
            throw new InvalidInputException("Name the destinations whose changes you confirm.");
          }
          List<Deliverer> deliverers =
              selected.stream().map(settings -> new Deliverer(runtime, settings)).toList();
          runtime.startWriting();
          Set<Notice> notices = new LinkedHashSet<>();
          List<DeliveryOutcome> outcomes = new ArrayList<>();
          SortedSet<Kind> failureKinds = new TreeSet<>();
          for (Deliverer deliverer : deliverers) {
            DeliveryOutcome outcome = deliverer.deliver(options, notices::add);
            outcomes.add(outcome);
            if (outcome.failure() != null) {
              notices.add(
                  DestinationStatus.formatFailure(outcome.destination(), outcome.failure()));
              failureKinds.add(outcome.failure().kind());
            }
          }
          notices.forEach(result::addNotice);
          if (!failureKinds.isEmpty()) {
            result.setStatus(toStatus(failureKinds.first()));
          }
          return List.copyOf(outcomes);
        });
  }

  /** Lists the configured destinations, in the order of the configuration. */
  public OperationResult<List<DestinationStatus>> listDestinations() {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        _ ->
            runtime
                .getReadModel()
                .read(snapshot -> DestinationStatus.readAll(runtime, snapshot.getMetadataStore())));
  }

  private List<DestinationSettings> selectDestinations(List<String> names) {
    SequencedMap<String, DestinationSettings> configured = new LinkedHashMap<>();
    runtime
        .getRuntimeSettings()
        .destinations()
        .forEach(settings -> configured.put(settings.name(), settings));
    if (configured.isEmpty()) {
      throw new InvalidInputException(
          "No destination is configured. Add one under `destinations` in longview.yaml.");
    }
    for (String name : names) {
      if (!configured.containsKey(name)) {
        throw new InvalidInputException(
            "There is no destination %s. The destinations are %s."
                .formatted(name, String.join(", ", configured.keySet())));
      }
    }
    return configured.values().stream()
        .filter(settings -> names.isEmpty() || names.contains(settings.name()))
        .toList();
  }

  private static OperationResult.Status toStatus(Kind kind) {
    return switch (kind) {
      case FAILED -> OperationResult.Status.DELIVERY_FAILED;
      case UNCONFIRMED -> OperationResult.Status.CONFIRMATION_REQUIRED;
      case HELD -> OperationResult.Status.HISTORY_INCOMPLETE;
    };
  }
}
