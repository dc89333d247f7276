/** Compares the stored events of each job with the source's totals, and with each other. */
@NullMarked
package dev.longview.service.coverage.reconciliation;

import org.jspecify.annotations.NullMarked;
