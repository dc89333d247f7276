package dev.longview.source.soap;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Provides the token that all threads share, and renews it when it nears expiry or the service
 * rejects it.
 */
final class TokenProvider {
  private final SoapSettings settings;
  private final URI endpoint;
  private @Nullable Token currentToken;
  private @Nullable LongviewException permanentFailure;

  TokenProvider(SoapSettings settings) {
    this.settings = settings;
    String baseUrl = settings.authUrl().toString().replaceFirst("(/v2/token)?/*$", "");
    endpoint = URI.create(baseUrl + "/v2/token");
  }

  /**
   * Returns the cached token, or requests a new one if it is missing or due for renewal.
   *
   * @throws LongviewException if the credentials are rejected; they are then never sent again
   */
  synchronized Token getToken() throws RetriableRequestException {
    if (permanentFailure != null) {
      throw permanentFailure;
    }
    if (currentToken == null || !currentToken.isFresh()) {
      try {
        currentToken = requestToken();
      } catch (LongviewException e) {
        permanentFailure = e;
        throw e;
      }
    }
    return currentToken;
  }

  /** Discards {@code expiredToken}, unless another thread has already replaced it. */
  synchronized void invalidateToken(Token expiredToken) {
    if (expiredToken.equals(currentToken)) {
      currentToken = null;
    }
  }

  private Token requestToken() throws RetriableRequestException {
    Map<String, String> headers =
        Map.of("Content-Type", "application/json", "Accept", "application/json");
    try (HttpPost post = new HttpPost(endpoint, headers, buildRequestBody(), settings.timeout())) {
      int status = post.getStatus();
      if (status == 200) {
        return Token.from(Json.MAPPER.readTree(post.openBody()));
      }
      String description = endpoint + " answered HTTP " + status;
      if (status == 429) {
        throw new RetriableRequestException(
            RetriableRequestException.Kind.THROTTLED, description, post.parseRetryAfter());
      }
      if (status >= 500 || status == 408) {
        throw new RetriableRequestException(
            RetriableRequestException.Kind.TOKEN_UNAVAILABLE, description, post.parseRetryAfter());
      }
      throw createRejectionException(status);
    } catch (JsonProcessingException e) {
      // Jackson's message is omitted: it quotes the response, which may contain a token.
      throw new RetriableRequestException(
          RetriableRequestException.Kind.TOKEN_UNAVAILABLE,
          endpoint + " returned a non-JSON response");
    } catch (IOException e) {
      throw new RetriableRequestException(
          RetriableRequestException.Kind.TOKEN_UNAVAILABLE,
          endpoint + " can't be reached (" + e + ")");
    }
  }

  private byte[] buildRequestBody() {
    ObjectNode body =
        Json.MAPPER
            .createObjectNode()
            .put("grant_type", "client_credentials")
            .put("client_id", settings.clientId())
            .put("client_secret", settings.clientSecret());
    if (settings.accountId() != null) {
      body.put("account_id", settings.accountId());
    }
    return Json.write(body).getBytes(UTF_8);
  }

  private LongviewException createRejectionException(int status) {
    if (status == 400 || status == 401 || status == 403) {
      return new LongviewException(
          ("Marketing Cloud refused the credentials (HTTP %d). A client secret expires after 180"
                  + " days. In Setup > Installed Packages, generate a staged secret, set"
                  + " sources.soap.client_secret to it, and activate it after five minutes. If the"
                  + " secret has not expired, check sources.soap.client_id, and that the package is"
                  + " server-to-server%s.")
              .formatted(
                  status,
                  settings.accountId() == null
                      ? ""
                      : " and has access to account_id " + settings.accountId()));
    }
    return new LongviewException(
        "%s answered HTTP %d. Set sources.soap.auth_url to the package's Authentication Base URI."
            .formatted(endpoint, status));
  }
}
