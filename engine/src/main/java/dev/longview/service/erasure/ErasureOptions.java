package dev.longview.service.erasure;

import org.jspecify.annotations.Nullable;

/**
 * The options of one erasure.
 *
 * @param reference the case or ticket, which is stored with the receipt's audit entry
 * @param includesShared whether to erase the rows without a key whose SubscriberID or address
 *     another key has too
 */
public record ErasureOptions(@Nullable String reference, boolean includesShared) {
  public static final ErasureOptions DEFAULTS = new ErasureOptions(null, false);
}
