package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import java.io.IOException;

/**
 * An I/O error prevented reading a file. It may be transient, and does not imply that the content
 * is invalid.
 */
public final class UnreadableFileException extends InvalidInputException {
  UnreadableFileException(String message, IOException cause) {
    super(message, cause);
  }
}
