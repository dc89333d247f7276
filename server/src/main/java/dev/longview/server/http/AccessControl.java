package dev.longview.server.http;

import dev.longview.config.Secrets;
import dev.longview.runtime.config.NamedToken;
import dev.longview.runtime.config.Role;
import dev.longview.runtime.config.ServiceSettings;
import dev.longview.server.http.route.Caller;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.Header;
import io.javalin.http.UnauthorizedResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Authenticates and authorizes requests. Tokens are looked up by digest, to prevent timing attacks.
 * They are accepted only in the Authorization header, which prevents cross-site request forgery.
 */
final class AccessControl {
  private static final Duration LINK_LIFETIME = Duration.ofHours(12);
  private static final String BEARER_PREFIX = "Bearer ";
  private static final Pattern LOCALHOST_OR_IP_ADDRESS =
      Pattern.compile("localhost|\\d+(\\.\\d+){3}|\\[[0-9a-f:.]+]", Pattern.CASE_INSENSITIVE);

  private record Grant(Caller caller, Instant expiresAt) {}

  private final List<String> hostNames;
  private final InstantSource clock;
  private final String ownerToken = Secrets.generateToken();
  private final Map<String, Grant> grantsByTokenDigest = new ConcurrentHashMap<>();

  AccessControl(ServiceSettings settings, InstantSource clock) {
    this.clock = clock;
    hostNames = settings.hostNames();
    for (NamedToken token : settings.tokens()) {
      grantsByTokenDigest.put(
          token.sha256(), new Grant(new Caller(token.name(), token.roles()), Instant.MAX));
    }
  }

  String getOwnerToken() {
    return ownerToken;
  }

  /**
   * Creates a token for the local user's browser. The link remains visible on screen, so the token
   * has limited roles and expires.
   */
  String createLinkToken() {
    Instant now = clock.instant();
    grantsByTokenDigest.values().removeIf(grant -> grant.expiresAt().isBefore(now));
    String token = Secrets.generateToken();
    Caller user = new Caller(System.getProperty("user.name"), Set.of(Role.READ, Role.WRITE));
    grantsByTokenDigest.put(Secrets.computeSha256(token), new Grant(user, now.plus(LINK_LIFETIME)));
    return token;
  }

  /** Rejects an unknown host name, to prevent DNS rebinding. */
  void checkHost(Context request) {
    String host = request.req().getServerName();
    if (!LOCALHOST_OR_IP_ADDRESS.matcher(host).matches()
        && hostNames.stream().noneMatch(host::equalsIgnoreCase)) {
      throw new ForbiddenResponse(
          "This service doesn't answer to that host name. Add it to service.host_names.");
    }
  }

  Caller authenticateCaller(Context request) {
    Grant grant = grantsByTokenDigest.get(computeTokenDigest(request));
    if (grant == null || grant.expiresAt().isBefore(clock.instant())) {
      request.header(Header.WWW_AUTHENTICATE, "Bearer");
      throw new UnauthorizedResponse(
          "The token is missing, unknown or expired. Send one as Authorization: Bearer TOKEN.");
    }
    return grant.caller();
  }

  void requireOwner(Context request) {
    if (!computeTokenDigest(request).equals(Secrets.computeSha256(ownerToken))) {
      throw new ForbiddenResponse("Only the owner of the data directory may do this. Use /api.");
    }
  }

  private static String computeTokenDigest(Context request) {
    String header = Objects.requireNonNullElse(request.header(Header.AUTHORIZATION), "");
    return header.regionMatches(true, 0, BEARER_PREFIX, 0, BEARER_PREFIX.length())
        ? Secrets.computeSha256(header.substring(BEARER_PREFIX.length()).strip())
        : "none";
  }
}
