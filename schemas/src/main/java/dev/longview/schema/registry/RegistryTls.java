package dev.longview.schema.registry;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.registry.RegistrySettings.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Creates a TLS context from the configured trust store and key store. */
final class RegistryTls {
  private RegistryTls() {}

  static SSLContext createSslContext(RegistrySettings settings) {
    try {
      var trustManagerFactory =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trustManagerFactory.init(
          settings.trustStore() == null ? null : loadKeyStore(settings.trustStore()));
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          settings.keyStore() == null ? null : createKeyManagers(settings.keyStore()),
          trustManagerFactory.getTrustManagers(),
          null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new InvalidInputException("Can't set up TLS for the registry: " + e.getMessage(), e);
    }
  }

  private static KeyManager[] createKeyManagers(Store store) throws GeneralSecurityException {
    var keyManagerFactory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keyManagerFactory.init(loadKeyStore(store), getPasswordChars(store));
    return keyManagerFactory.getKeyManagers();
  }

  private static KeyStore loadKeyStore(Store store) {
    try {
      return store.file().toString().endsWith(".pem")
          ? readPemCertificates(store)
          : KeyStore.getInstance(store.file().toFile(), getPasswordChars(store));
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw new InvalidInputException(
          "Can't open %s: %s. Give a PKCS #12 or JKS file and its password, or a .pem file of certificates."
              .formatted(store.file(), e.getMessage()),
          e);
    }
  }

  private static KeyStore readPemCertificates(Store store)
      throws IOException, GeneralSecurityException {
    KeyStore certificates = KeyStore.getInstance("PKCS12");
    certificates.load(null, null);
    try (InputStream in = Files.newInputStream(store.file())) {
      for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        certificates.setCertificateEntry(Integer.toString(certificates.size()), certificate);
      }
    }
    return certificates;
  }

  private static char @Nullable [] getPasswordChars(Store store) {
    return store.password() == null ? null : store.password().toCharArray();
  }
}
