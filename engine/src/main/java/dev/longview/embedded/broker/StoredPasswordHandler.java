package dev.longview.embedded.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.embedded.Credentials;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.plain.PlainAuthenticateCallback;
import org.jspecify.annotations.Nullable;

/**
 * Checks an external client's SASL/PLAIN login against the stored {@link Credentials}. Kafka
 * instantiates it by name, once for each network thread.
 */
public final class StoredPasswordHandler implements AuthenticateCallbackHandler {
  private @Nullable Path dataDirectory;
  private byte @Nullable [] expectedPassword;

  @Override
  public void configure(
      Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaasEntries) {
    dataDirectory = BrokerListeners.getDataDirectory(settings);
  }

  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    String user = null;
    for (Callback callback : callbacks) {
      switch (callback) {
        case NameCallback name -> user = name.getDefaultName();
        case PlainAuthenticateCallback login ->
            login.authenticated(Credentials.USER.equals(user) && isExpected(login.password()));
        default -> throw new UnsupportedCallbackException(callback);
      }
    }
  }

  private synchronized boolean isExpected(char[] password) {
    if (expectedPassword == null) {
      expectedPassword =
          Credentials.loadOrCreate(requireNonNull(dataDirectory))
              .getKafkaPassword()
              .getBytes(UTF_8);
    }
    return MessageDigest.isEqual(new String(password).getBytes(UTF_8), expectedPassword);
  }

  @Override
  public void close() {}
}
