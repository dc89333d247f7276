package dev.longview.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.rest.ConnectRestExtension;
import org.apache.kafka.connect.rest.ConnectRestExtensionContext;

/**
 * Blocks other local users and web pages from the worker's REST API. Both can connect to loopback,
 * and could otherwise register a connector that sends the history to any destination.
 */
public final class LoopbackGuard implements ConnectRestExtension, ContainerRequestFilter {
  private static final Set<String> ALLOWED_HOSTS = Set.of("localhost", "127.0.0.1");
  private static final String USER_INFO_CONFIG = "longview.api.user.info";

  /** Empty until {@link #configure}, and an empty value matches no header. */
  private volatile byte[] expectedAuthorization = {};

  @Override
  public void register(ConnectRestExtensionContext context) {
    context.configurable().register(this);
  }

  @Override
  public void filter(ContainerRequestContext request) {
    String host = String.valueOf(request.getHeaderString("Host")).replaceFirst(":\\d+$", "");
    if (!ALLOWED_HOSTS.contains(host) || request.getHeaderString("Origin") != null) {
      request.abortWith(Response.status(Response.Status.FORBIDDEN).build());
    } else if (!isAuthorized(String.valueOf(request.getHeaderString("Authorization")))) {
      request.abortWith(
          Response.status(Response.Status.UNAUTHORIZED)
              .header("WWW-Authenticate", "Basic realm=\"Longview\"")
              .type(MediaType.APPLICATION_JSON_TYPE)
              .entity(
                  Map.of(
                      "error_code",
                      401,
                      "message",
                      "Send the login in connect-PORT.netrc, in the worker's data directory."))
              .build());
    }
  }

  private boolean isAuthorized(String header) {
    return !header.isEmpty()
        && MessageDigest.isEqual(header.getBytes(UTF_8), expectedAuthorization);
  }

  @Override
  public String version() {
    return "1";
  }

  @Override
  public void configure(Map<String, ?> configs) {
    if (!(configs.get(USER_INFO_CONFIG) instanceof String userInfo)) {
      throw new IllegalArgumentException("The worker's settings lack " + USER_INFO_CONFIG);
    }
    expectedAuthorization =
        ("Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8))).getBytes(UTF_8);
  }

  @Override
  public void close() {}
}
