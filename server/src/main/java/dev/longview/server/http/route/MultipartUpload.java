package dev.longview.server.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.ingest.file.LoadInput;
import io.javalin.http.Context;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.Part;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;

/**
 * Reads a multipart body of parts named {@code file}, each after an optional {@code options} part.
 */
final class MultipartUpload {
  private static final int MAX_OPTIONS_BYTES = 64 << 10;

  /**
   * A received file.
   *
   * @param name the file name of its part
   * @param options the text of the preceding {@code options} part; empty if there is none
   */
  record SavedFile(String name, Path path, String options) {}

  private MultipartUpload() {}

  /** Saves each file in {@code directory}, and returns them in the order of the body. */
  static List<SavedFile> saveFiles(Context request, Path directory, long maxBytes)
      throws IOException {
    List<SavedFile> files = new ArrayList<>();
    String options = null;
    for (Part part : readParts(request, directory, maxBytes)) {
      if (part.getName().equals("file")) {
        Path path = directory.resolve("file-" + files.size());
        part.write(path.toString());
        files.add(
            new SavedFile(
                Objects.requireNonNullElse(part.getSubmittedFileName(), LoadInput.DEFAULT_NAME),
                path,
                Objects.requireNonNullElse(options, "")));
        options = null;
      } else if (part.getName().equals("options")
          && options == null
          && part.getSize() <= MAX_OPTIONS_BYTES) {
        try (InputStream content = part.getInputStream()) {
          options = new String(content.readAllBytes(), UTF_8);
        }
      } else {
        throw createFormatException();
      }
    }
    if (options != null || files.isEmpty()) {
      throw createFormatException();
    }
    return files;
  }

  private static Collection<Part> readParts(Context request, Path directory, long maxBytes)
      throws IOException {
    if (!request.isMultipartFormData()) {
      throw createFormatException();
    }
    BoundedInput.checkDeclaredLength(request, maxBytes);
    request.attribute(
        ServletContextRequest.MULTIPART_CONFIG_ELEMENT,
        new MultipartConfigElement(directory.toString(), maxBytes, maxBytes, 0));
    try {
      return request.req().getParts();
    } catch (ServletException e) {
      throw new InvalidInputException(
          "The multipart body is malformed, has too many parts, or exceeds %d MB."
              .formatted(maxBytes >> 20),
          e);
    }
  }

  private static InvalidInputException createFormatException() {
    return new InvalidInputException(
        "The body must be multipart/form-data with parts named file. One part named options, of up to %d kB, may precede each."
            .formatted(MAX_OPTIONS_BYTES >> 10));
  }
}
