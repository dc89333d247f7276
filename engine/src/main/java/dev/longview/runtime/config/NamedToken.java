package dev.longview.runtime.config;

import dev.longview.config.Secrets;
import dev.longview.config.Section;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * An API token that the service accepts. Only its digest is stored.
 *
 * @param name the user name that the audit records
 */
public record NamedToken(String name, Set<Role> roles, String sha256) {
  private static final int MIN_TOKEN_LENGTH = 20;

  static NamedToken read(String name, Section section) {
    Set<Role> roles = new HashSet<>(Set.of(Role.READ));
    List<String> labels = section.readStringList("role");
    for (String label : labels) {
      Arrays.stream(Role.values())
          .filter(role -> role.getLabel().equals(label))
          .findFirst()
          .ifPresentOrElse(
              roles::add,
              () -> section.addError("role", "must be read, write or reveal, or a list of them"));
    }
    Optional<String> token = section.readText("token");
    Optional<String> digest = section.readText("sha256").map(hex -> hex.toLowerCase(Locale.ROOT));
    if (section.has("token") == section.has("sha256")) {
      section.addError("sha256", "give either this or token; `longview token` makes one");
    } else if (section.has("token") && !section.isReference("token")) {
      section.addError("token", "must be ${ENV_VAR} or ${file:PATH}; or give its sha256 instead");
    } else if (token.filter(text -> text.length() < MIN_TOKEN_LENGTH).isPresent()) {
      section.addError("token", "must have at least " + MIN_TOKEN_LENGTH + " characters");
    } else if (digest.filter(hex -> !hex.matches("[0-9a-f]{64}")).isPresent()) {
      section.addError("sha256", "must be 64 hexadecimal digits");
    }
    return new NamedToken(
        name, Set.copyOf(roles), digest.or(() -> token.map(Secrets::computeSha256)).orElse(""));
  }
}
