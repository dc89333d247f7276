/** What all application services share: results, notices and progress. */
@NullMarked
package dev.longview.service;

import org.jspecify.annotations.NullMarked;
