package dev.longview.embedded.broker;

import static java.util.Objects.requireNonNull;

import dev.longview.embedded.Credentials;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.apache.kafka.common.security.auth.SslEngineFactory;
import org.jspecify.annotations.Nullable;

/**
 * TLS for the broker's external listener. It is initialized at the first connection, so that a
 * command with no external client avoids the cost. Kafka instantiates it by name.
 */
public final class LazySslEngineFactory implements SslEngineFactory {
  private @Nullable Path dataDirectory;
  private @Nullable SSLContext context;

  @Override
  public void configure(Map<String, ?> settings) {
    dataDirectory = BrokerListeners.getDataDirectory(settings);
  }

  @Override
  public synchronized SSLEngine createServerSslEngine(String peerHost, int peerPort) {
    if (context == null) {
      context = Credentials.loadOrCreate(requireNonNull(dataDirectory)).createSslContext();
    }
    SSLEngine engine = context.createSSLEngine(peerHost, peerPort);
    engine.setUseClientMode(false);
    return engine;
  }

  @Override
  public SSLEngine createClientSslEngine(String peerHost, int peerPort, String identification) {
    throw new UnsupportedOperationException("The broker never connects to its external listener");
  }

  @Override
  public boolean shouldBeRebuilt(Map<String, Object> nextSettings) {
    return false;
  }

  @Override
  public Set<String> reconfigurableConfigs() {
    return Set.of();
  }

  @Override
  public @Nullable KeyStore keystore() {
    return null;
  }

  @Override
  public @Nullable KeyStore truststore() {
    return null;
  }

  @Override
  public void close() {}
}
