package dev.longview.service.delivery;

/** A system that receives the changes of tables. One delivery runs at a time. */
public interface Destination {
  /**
   * Applies {@code delivery}, and returns only after the destination has confirmed all of it. The
   * cursors move when it returns. After an exception or a crash, the next delivery includes every
   * key that this one may have changed.
   *
   * <p>It is also called when no table has changed, at least hourly under {@code run}.
   *
   * @throws ConfirmationRequiredException if the changes must wait for {@code deliver --confirm}
   * @throws dev.longview.common.errors.LongviewException if it failed; the message is stored and
   *     logged, so it must contain no personal data and no secret
   */
  ChangeCounts deliver(Delivery delivery);

  /**
   * Whether the destination always holds what {@code sql} shows. Otherwise a derived table whose
   * last refresh did not succeed is delivered in the mode {@link TableDelivery.Mode#ERASURES}.
   */
  default boolean isMirror() {
    return false;
  }
}
