package dev.longview.source.soap;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.http.StreamingPost;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.Objects;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.BoundedInputStream;

/**
 * One POST request and its response, bounded in time and size. It is never resent automatically,
 * which would silently skip a page.
 */
final class HttpPost implements AutoCloseable {
  /** A page of 2,500 bounces with maximum-length reasons is about 25 MB. */
  private static final long MAX_RESPONSE_BYTES = 64L << 20;

  private static final Duration MAX_CONNECT_TIMEOUT = Duration.ofSeconds(30);

  private final HttpURLConnection connection;
  private final long deadlineNanos;
  private final int status;
  private boolean readToEnd;

  HttpPost(URI url, Map<String, String> headers, byte[] body, Duration timeout) throws IOException {
    this("POST", url, headers, body, timeout);
  }

  /** Sends a request with any {@code method}. A GET has no body, and may be resent. */
  HttpPost(String method, URI url, Map<String, String> headers, byte[] body, Duration timeout)
      throws IOException {
    deadlineNanos = System.nanoTime() + timeout.toNanos();
    connection = StreamingPost.open(method, url, headers, body.length);
    connection.setConnectTimeout(
        (int) Math.min(timeout.toMillis(), MAX_CONNECT_TIMEOUT.toMillis()));
    connection.setReadTimeout(Math.toIntExact(timeout.toMillis()));
    connection.setRequestProperty("Accept-Encoding", "gzip");
    if (connection.getDoOutput()) {
      try (OutputStream out = connection.getOutputStream()) {
        out.write(body);
      }
    }
    status = connection.getResponseCode();
  }

  int getStatus() {
    return status;
  }

  boolean isDeadlineExceeded() {
    return System.nanoTime() - deadlineNanos >= 0;
  }

  /** Parses the Retry-After header, as seconds or as a date; zero if it is absent or invalid. */
  Duration parseRetryAfter() {
    String value = Objects.requireNonNullElse(connection.getHeaderField("Retry-After"), "");
    try {
      return value.matches("\\d{1,9}")
          ? Duration.ofSeconds(Long.parseLong(value))
          : Duration.between(
              Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(value, Instant::from));
    } catch (DateTimeException e) {
      return Duration.ZERO;
    }
  }

  InputStream openBody() throws IOException {
    InputStream raw = status < 400 ? connection.getInputStream() : connection.getErrorStream();
    if (raw == null) {
      return InputStream.nullInputStream();
    }
    return BoundedInputStream.builder()
        .setInputStream(
            "gzip".equals(connection.getContentEncoding())
                ? new GZIPInputStream(raw, 1 << 14)
                : raw)
        .setMaxCount(MAX_RESPONSE_BYTES + 1)
        .setOnMaxCount((_, _) -> {
          throw new LongviewException(
              "The response exceeds %d MB, too large for a page. Check sources.soap.auth_url."
                  .formatted(MAX_RESPONSE_BYTES >> 20));
        })
        .setAfterRead(this::handleRead)
        .get();
  }

  private void handleRead(int byteCount) throws SocketTimeoutException {
    readToEnd = byteCount < 0;
    if (isDeadlineExceeded()) {
      throw new SocketTimeoutException();
    }
  }

  /** A connection whose response was read completely stays open for reuse. */
  @Override
  public void close() {
    if (!readToEnd) {
      connection.disconnect();
    }
  }
}
