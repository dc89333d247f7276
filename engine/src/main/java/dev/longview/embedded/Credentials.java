package dev.longview.embedded;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.longview.common.errors.LongviewException;
import dev.longview.config.Secrets;
import dev.longview.schema.registry.RegistrySettings;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Properties;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.utils.Utils;

/**
 * The secrets of one data directory, with which other processes connect to its broker and registry.
 *
 * <p>A client trusts only this directory's certificate, and sends its password only inside TLS. A
 * process that binds a port after Longview stops therefore gets no password, and can't relay the
 * connection.
 */
public final class Credentials {
  public static final String USER = "longview";

  private static final String FILE_NAME = "credentials.properties";
  private static final String KAFKA_PASSWORD = "kafka.password";
  private static final String REGISTRY_PASSWORD = "registry.password";
  private static final String TLS_KEY = "tls.key";
  private static final String TLS_CERTIFICATE = "tls.certificate";

  private final String kafkaPassword;
  private final String registryPassword;
  private final ServerIdentity identity;
  private final String certificatePem;
  private final Path certificateFile;

  private Credentials(Path dataDirectory, Properties stored) throws GeneralSecurityException {
    kafkaPassword = getRequired(stored, KAFKA_PASSWORD);
    registryPassword = getRequired(stored, REGISTRY_PASSWORD);
    identity =
        ServerIdentity.decode(getRequired(stored, TLS_KEY), getRequired(stored, TLS_CERTIFICATE));
    certificatePem = identity.encodeCertificateAsPem();
    certificateFile = dataDirectory.toAbsolutePath().resolve("certificate.pem");
  }

  /**
   * Reads the credentials of an existing data directory, and generates them on first use. Any
   * number of threads and processes may call it at once.
   *
   * @throws LongviewException if the file is unreadable or malformed. It is never replaced, since
   *     clients depend on it.
   */
  public static synchronized Credentials loadOrCreate(Path dataDirectory) {
    Path file = dataDirectory.resolve(FILE_NAME);
    try (var channel = FileChannel.open(dataDirectory.resolve("credentials.lock"), CREATE, WRITE);
        var _ = channel.lock()) {
      if (Files.notExists(file)) {
        PrivateFiles.write(file, generateFileContent());
      }
      // A copy of the directory may have been made with a wider mode.
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
      Credentials credentials = new Credentials(dataDirectory, Utils.loadProps(file.toString()));
      credentials.writeCertificateFile();
      return credentials;
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      // The cause is omitted, because its message may quote the file.
      throw new LongviewException(
          ("%s is malformed. Delete it to have new credentials generated, then give each client the"
                  + " output of `longview client-config`.")
              .formatted(file));
    } catch (IOException e) {
      throw new LongviewException(
          "Can't use %s (%s). Run Longview as the data directory's owner, and check its disk."
              .formatted(file, e),
          e);
    }
  }

  /** Returns the client settings for the registry at {@code url}. */
  public RegistrySettings toRegistrySettings(URI url) {
    return new RegistrySettings(
        url, getRegistryLogin(), new RegistrySettings.Store(certificateFile, null), null);
  }

  public String getKafkaPassword() {
    return kafkaPassword;
  }

  public RegistrySettings.Basic getRegistryLogin() {
    return new RegistrySettings.Basic(USER, registryPassword);
  }

  public String getCertificatePem() {
    return certificatePem;
  }

  /** The certificate in PEM format, for clients that read it only from a file. */
  public Path getCertificateFile() {
    return certificateFile;
  }

  public SSLContext createSslContext() {
    return identity.createSslContext();
  }

  private void writeCertificateFile() throws IOException {
    if (Files.notExists(certificateFile)
        || !Arrays.equals(Files.readAllBytes(certificateFile), Utils.utf8(certificatePem))) {
      PrivateFiles.write(certificateFile, certificatePem);
    }
  }

  private static String generateFileContent() throws GeneralSecurityException, IOException {
    ServerIdentity identity = ServerIdentity.generate();
    return String.join(
        "\n",
        KAFKA_PASSWORD + "=" + Secrets.generateToken(),
        REGISTRY_PASSWORD + "=" + Secrets.generateToken(),
        TLS_KEY + "=" + identity.encodeKey(),
        TLS_CERTIFICATE + "=" + identity.encodeCertificate(),
        "");
  }

  private static String getRequired(Properties stored, String key) {
    String value = stored.getProperty(key, "");
    if (!value.matches("[A-Za-z0-9+/=]{32,}")) {
      throw new IllegalArgumentException(key + " is missing or malformed");
    }
    return value;
  }
}
