/** Runs the topology without a broker, for tests of table definitions. */
@NullMarked
package dev.longview.testkit;

import org.jspecify.annotations.NullMarked;
