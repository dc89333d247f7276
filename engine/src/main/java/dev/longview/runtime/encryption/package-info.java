/** The keyring, and the encryption of secure columns. */
@NullMarked
package dev.longview.runtime.encryption;

import org.jspecify.annotations.NullMarked;
