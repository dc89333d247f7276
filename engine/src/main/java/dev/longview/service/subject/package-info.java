/** Resolves keys, email addresses and mobile numbers to the rows of data subjects. */
@NullMarked
package dev.longview.service.subject;

import org.jspecify.annotations.NullMarked;
