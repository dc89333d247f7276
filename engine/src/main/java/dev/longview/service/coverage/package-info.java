/** Computes which days each table covers, and its gaps. */
@NullMarked
package dev.longview.service.coverage;

import org.jspecify.annotations.NullMarked;
