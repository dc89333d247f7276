/** Generates the Automation Studio queries that copy Marketing Cloud's data views. */
@NullMarked
package dev.longview.service.dataview;

import org.jspecify.annotations.NullMarked;
