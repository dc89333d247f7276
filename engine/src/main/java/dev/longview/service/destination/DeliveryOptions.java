package dev.longview.service.destination;

/**
 * The options of a delivery.
 *
 * @param confirm accepts a change of any size
 * @param full ignores the cursors, for a destination that something else has changed
 */
public record DeliveryOptions(boolean confirm, boolean full) {
  public static final DeliveryOptions DEFAULT = new DeliveryOptions(false, false);
}
