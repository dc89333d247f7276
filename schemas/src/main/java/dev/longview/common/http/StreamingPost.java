package dev.longview.common.http;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;

/**
 * Configures POST requests that are sent at most once, and only to the given URL.
 *
 * <p>They use the streaming mode of {@link HttpURLConnection}, which silently resends a buffered
 * request if its connection breaks. Java's HttpClient is unsuitable: it can't time out a body that
 * is read as a stream, and is slow to load.
 */
public final class StreamingPost {
  private static final int CHUNK_BYTES = 1 << 16;

  private StreamingPost() {}

  /** Prepares a request of {@code contentLength} bytes, through the JVM's proxy if it has one. */
  public static HttpURLConnection openFixedLength(
      URI url, Map<String, String> headers, int contentLength) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection();
    connection.setFixedLengthStreamingMode(contentLength);
    return configureRequest(connection, headers);
  }

  /** Like {@link #openFixedLength}, with any {@code method}. A GET has no body. */
  public static HttpURLConnection open(
      String method, URI url, Map<String, String> headers, int contentLength) throws IOException {
    boolean hasBody = !method.equals("GET");
    HttpURLConnection connection =
        hasBody
            ? openFixedLength(url, headers, contentLength)
            : configureRequest((HttpURLConnection) url.toURL().openConnection(), headers);
    connection.setRequestMethod(method);
    connection.setDoOutput(hasBody);
    return connection;
  }

  /** Prepares a request of unknown length, which bypasses any proxy. */
  public static HttpURLConnection openChunkedWithoutProxy(URI url, Map<String, String> headers)
      throws IOException {
    HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
    connection.setChunkedStreamingMode(CHUNK_BYTES);
    return configureRequest(connection, headers);
  }

  private static HttpURLConnection configureRequest(
      HttpURLConnection connection, Map<String, String> headers) throws IOException {
    connection.setRequestMethod("POST");
    connection.setDoOutput(true);
    // A redirect would send the credentials to an unvalidated URL.
    connection.setInstanceFollowRedirects(false);
    headers.forEach(connection::setRequestProperty);
    return connection;
  }
}
