package dev.longview.embedded;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** The private key and self-signed certificate with which the embedded servers accept TLS. */
final class ServerIdentity {
  // Clients pin this certificate, so an expiry date or a wrong clock could only cause connection
  // failures.
  private static final Instant NOT_BEFORE = Instant.parse("2000-01-01T00:00:00Z");
  private static final Instant NOT_AFTER = Instant.parse("9999-12-31T23:59:59Z");

  private final PrivateKey key;
  private final Certificate certificate;

  private ServerIdentity(byte[] key, byte[] certificate) throws GeneralSecurityException {
    this.key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(key));
    this.certificate =
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(certificate));
  }

  /** Generates a key, and a certificate for 127.0.0.1 and localhost. */
  static ServerIdentity generate() throws GeneralSecurityException, IOException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(new ECGenParameterSpec("secp256r1"));
    KeyPair keyPair = generator.generateKeyPair();
    BigInteger serial = new BigInteger(64, new SecureRandom()).setBit(64);
    X500Principal name = new X500Principal("CN=Longview " + serial.toString(16));
    GeneralName[] hosts = {
      new GeneralName(GeneralName.iPAddress, Ports.HOST),
      new GeneralName(GeneralName.dNSName, "localhost")
    };
    try {
      return new ServerIdentity(
          keyPair.getPrivate().getEncoded(),
          new JcaX509v3CertificateBuilder(
                  name,
                  serial,
                  Date.from(NOT_BEFORE),
                  Date.from(NOT_AFTER),
                  name,
                  keyPair.getPublic())
              .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(hosts))
              .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keyPair.getPrivate()))
              .getEncoded());
    } catch (OperatorCreationException e) {
      throw new GeneralSecurityException(e);
    }
  }

  /** The inverse of {@link #encodeKey} and {@link #encodeCertificate}. */
  static ServerIdentity decode(String key, String certificate) throws GeneralSecurityException {
    Base64.Decoder base64 = Base64.getDecoder();
    return new ServerIdentity(base64.decode(key), base64.decode(certificate));
  }

  String encodeKey() {
    return Base64.getEncoder().encodeToString(key.getEncoded());
  }

  String encodeCertificate() throws GeneralSecurityException {
    return Base64.getEncoder().encodeToString(certificate.getEncoded());
  }

  String encodeCertificateAsPem() throws GeneralSecurityException {
    return "-----BEGIN CERTIFICATE-----\n"
        + Base64.getMimeEncoder(64, "\n".getBytes(US_ASCII))
            .encodeToString(certificate.getEncoded())
        + "\n-----END CERTIFICATE-----\n";
  }

  SSLContext createSslContext() {
    try {
      char[] noPassword = {};
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      store.setKeyEntry("server", key, noPassword, new Certificate[] {certificate});
      var keyManagerFactory =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keyManagerFactory.init(store, noPassword);
      SSLContext context = SSLContext.getInstance("TLS");
      // Clients present no certificate, so the JDK's trust store need not be loaded.
      context.init(keyManagerFactory.getKeyManagers(), new TrustManager[0], null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("Can't create the TLS context", e);
    }
  }
}
