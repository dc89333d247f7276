/** The destinations that receive files: a directory and an SFTP server. */
@NullMarked
package dev.longview.service.delivery.file;

import org.jspecify.annotations.NullMarked;
