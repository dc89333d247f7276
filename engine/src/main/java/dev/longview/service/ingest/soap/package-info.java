/** Pulls events from the SOAP API. */
@NullMarked
package dev.longview.service.ingest.soap;

import org.jspecify.annotations.NullMarked;
