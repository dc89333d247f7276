package dev.longview.source.soap;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.LongviewException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.concurrent.TimeUnit;

/**
 * An access token, and the URL of the SOAP service that accepts it.
 *
 * @param renewAtNanos the {@link System#nanoTime} value at which to request a new token
 */
record Token(String value, URI service, String restInstanceUrl, long renewAtNanos) {
  private static final long DEFAULT_LIFETIME_SECONDS = 1079;

  /** Parses the token endpoint's response. */
  static Token from(JsonNode response) {
    String value = response.path("access_token").asText("");
    String instanceUrl = response.path("soap_instance_url").asText("");
    if (value.isEmpty() || instanceUrl.isEmpty()) {
      throw new LongviewException(
          "The token response lacks access_token or soap_instance_url. Set sources.soap.auth_url to"
              + " the package's Authentication Base URI.");
    }
    long lifetimeNanos =
        TimeUnit.SECONDS.toNanos(response.path("expires_in").asLong(DEFAULT_LIFETIME_SECONDS));
    return new Token(
        value,
        parseServiceUrl(instanceUrl),
        response.path("rest_instance_url").asText(""),
        System.nanoTime() + lifetimeNanos / 10 * 9);
  }

  /** Returns the URL of {@code path}, which is already encoded, in the REST API. */
  URI resolveRestUrl(String path) {
    return parseUrl("rest_instance_url", restInstanceUrl.replaceFirst("/+$", "") + path);
  }

  private static URI parseServiceUrl(String instanceUrl) {
    return parseUrl(
        "soap_instance_url",
        instanceUrl.replaceFirst("/*(Service\\.asmx)?$", "") + "/Service.asmx");
  }

  private static URI parseUrl(String fieldName, String url) {
    String errorMessage =
        "The token response's "
            + fieldName
            + " is not an https address, so the token was not sent"
            + " to it. Check sources.soap.auth_url.";
    try {
      URI service = new URI(url);
      if (!SoapSettings.isHttpsOrLoopback(service)) {
        throw new LongviewException(errorMessage);
      }
      return service;
    } catch (URISyntaxException e) {
      throw new LongviewException(errorMessage, e);
    }
  }

  boolean isFresh() {
    return System.nanoTime() - renewAtNanos < 0;
  }

  @Override
  public String toString() {
    return "Token[" + service + "]";
  }
}
