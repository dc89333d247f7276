package dev.longview.schema.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A schema registry's URL and authentication settings. {@code toString()} contains no secrets.
 *
 * @param trustStore the certificates to trust; null for the JDK's default
 * @param keyStore the client certificate, for mutual TLS
 */
public record RegistrySettings(
    URI url,
    @Nullable Credentials credentials,
    @Nullable Store trustStore,
    @Nullable Store keyStore) {

  public RegistrySettings {
    if (url.getHost() == null
        || !("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
      throw new InvalidInputException(
          "The registry's URL must be http://HOST[:PORT] or https://HOST[:PORT].");
    }
    if (url.getRawUserInfo() != null) {
      throw new InvalidInputException(
          "The registry's URL appears in messages, so give its user and password as settings of"
              + " their own.");
    }
  }

  /** Creates settings for a registry that requires no credentials. */
  public static RegistrySettings of(URI url) {
    return new RegistrySettings(url, null, null, null);
  }

  /** The client's HTTP credentials. */
  public sealed interface Credentials {
    /** The value of the {@code Authorization} header. */
    String toAuthorizationHeader();
  }

  /** A user and a password, or an API key and its secret. */
  public record Basic(String user, String password) implements Credentials {
    @Override
    public String toAuthorizationHeader() {
      return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    @Override
    public String toString() {
      return "Basic[user=" + user + "]";
    }
  }

  /**
   * A static bearer token. Surrounding whitespace, such as a file's trailing newline, is stripped.
   */
  public record Bearer(String token) implements Credentials {
    public Bearer {
      token = token.strip();
      // The HTTP client would also reject it, but would include the token in its message.
      if (!token.matches("\\p{Graph}+")) {
        throw new InvalidInputException(
            "The registry's token must be one word of ASCII characters.");
      }
    }

    @Override
    public String toAuthorizationHeader() {
      return "Bearer " + token;
    }

    @Override
    public String toString() {
      return "Bearer[]";
    }
  }

  /**
   * A PKCS #12 or JKS file. {@code password} protects both the file and its key. A trust store may
   * also be a {@code .pem} file of certificates.
   */
  public record Store(Path file, @Nullable String password) {
    @Override
    public String toString() {
      return "Store[file=" + file + "]";
    }
  }
}
