package dev.longview.service.delivery.iceberg;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.IcebergTarget;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.delivery.Delivery;
import dev.longview.service.delivery.Destination;
import java.io.IOException;
import java.util.Map;

/**
 * Keeps one Iceberg table equal to each delivered table, and publishes their coverage. A delivery
 * commits one snapshot to each table, and then removes deleted rows from the storage.
 */
public final class IcebergDestination implements Destination {
  private final IcebergTarget target;

  /** Throws {@link InvalidInputException} if {@code guard} refuses a local warehouse. */
  public IcebergDestination(IcebergTarget target, OutputGuard guard) {
    this.target = target;
    target.findDirectory().ifPresent(guard::checkPath);
  }

  @Override
  public boolean isMirror() {
    return true;
  }

  @Override
  public ChangeCounts deliver(Delivery delivery) {
    DeliveredVersion version =
        delivery.read(snapshot ->
            DeliveredVersion.create(
                snapshot.getMetadataStore(),
                delivery.targetVersion(),
                delivery.runtime().getClock().instant()));
    Map<String, String> owner =
        Map.of(
            Warehouse.HISTORY_PROPERTY,
            version.history(),
            Warehouse.DESTINATION_PROPERTY,
            delivery.destinationName());
    try (Warehouse warehouse = new Warehouse(target, owner, delivery.scratchDirectory())) {
      return new WarehouseUpdate(warehouse, delivery, version, target.keepReplaced())
          .updateTables();
    } catch (LongviewException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      // Iceberg and the AWS SDK have no common base class for their exceptions.
      throw new LongviewException(
          "Can't update the warehouse %s: %s. Check its settings, storage and catalog, and deliver again."
              .formatted(target.warehouse(), describeFailure(e)),
          e);
    }
  }

  /** Returns the first lines of the messages of {@code failure} and of its root cause. */
  private static String describeFailure(Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    String rootText = root.getClass().getSimpleName() + " (" + getFirstLine(root) + ")";
    return getFirstLine(failure).contains(getFirstLine(root))
        ? rootText
        : getFirstLine(failure) + ": " + rootText;
  }

  private static String getFirstLine(Throwable failure) {
    return String.valueOf(failure.getMessage()).lines().findFirst().orElse("");
  }
}
