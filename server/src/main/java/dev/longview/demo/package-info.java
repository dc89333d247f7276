/** The scripted demo and its generated data. */
@NullMarked
package dev.longview.demo;

import org.jspecify.annotations.NullMarked;
