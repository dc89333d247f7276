package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import io.javalin.http.ForbiddenResponse;
import java.util.Set;

/** Whose token a request carries. */
public record Caller(String name, Set<Role> roles) {
  public void require(Role role) {
    if (!roles.contains(role)) {
      throw new ForbiddenResponse(
          "This needs the %s role, which the token %s lacks.".formatted(role.getLabel(), name));
    }
  }
}
