package dev.longview.service.destination;

import dev.longview.service.delivery.ChangeCounts;
import dev.longview.storage.metadata.DeliveryState;
import org.jspecify.annotations.Nullable;

/**
 * The result of one delivery to one destination.
 *
 * @param failure null if everything was delivered
 */
public record DeliveryOutcome(
    String destination,
    long version,
    ChangeCounts counts,
    DeliveryState.@Nullable Failure failure) {}
