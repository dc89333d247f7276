/**
 * Identity resolution: infers the ids that events lack, replaces provisional rows, and merges the
 * columns of an event's copies. docs/identity.md specifies the rules.
 */
@NullMarked
package dev.longview.service.ingest.identity;

import org.jspecify.annotations.NullMarked;
