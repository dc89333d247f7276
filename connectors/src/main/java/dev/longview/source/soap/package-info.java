/** The client of Marketing Cloud's SOAP API. */
@NullMarked
package dev.longview.source.soap;

import org.jspecify.annotations.NullMarked;
