package dev.longview.server.http.route;

import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.io.input.BoundedInputStream;

/** Opens a request's body, which is rejected as soon as it is known to be too long. */
final class BoundedInput {
  private BoundedInput() {}

  /**
   * Returns a stream that throws {@link ContentTooLargeResponse} if the body exceeds {@code
   * maxBytes}.
   */
  public static InputStream of(Context request, long maxBytes) throws IOException {
    checkDeclaredLength(request, maxBytes);
    return BoundedInputStream.builder()
        .setInputStream(request.bodyInputStream())
        // The callback runs on reaching the count, and a body of exactly maxBytes is valid.
        .setMaxCount(maxBytes + 1)
        .setOnMaxCount((_, _) -> {
          throw createTooLargeResponse(maxBytes);
        })
        .setPropagateClose(false)
        .get();
  }

  static void checkDeclaredLength(Context request, long maxBytes) {
    if (request.req().getContentLengthLong() > maxBytes) {
      throw createTooLargeResponse(maxBytes);
    }
  }

  private static ContentTooLargeResponse createTooLargeResponse(long maxBytes) {
    return new ContentTooLargeResponse(
        "The request is larger than the %d MB allowed. Split it up.".formatted(maxBytes >> 20));
  }
}
