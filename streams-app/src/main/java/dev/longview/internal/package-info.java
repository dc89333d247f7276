/**
 * The only code of this module that depends on Kafka's private members and internal classes. {@link
 * dev.longview.internal.KafkaVersion} rejects any Kafka release that it was not tested with.
 *
 * <p>The package depends on no other Longview code than {@code common}, so the storage layer uses
 * it too.
 */
@NullMarked
package dev.longview.internal;

import org.jspecify.annotations.NullMarked;
