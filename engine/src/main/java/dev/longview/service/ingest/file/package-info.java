/** Loads local and SFTP files. */
@NullMarked
package dev.longview.service.ingest.file;

import org.jspecify.annotations.NullMarked;
