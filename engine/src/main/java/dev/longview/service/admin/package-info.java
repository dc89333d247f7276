/** The audit log and key rotation. */
@NullMarked
package dev.longview.service.admin;

import org.jspecify.annotations.NullMarked;
