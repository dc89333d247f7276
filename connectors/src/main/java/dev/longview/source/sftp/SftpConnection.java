package dev.longview.source.sftp;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.sshd.client.SshClient;
import org.apache.sshd.client.auth.UserAuthFactory;
import org.apache.sshd.client.auth.password.PasswordAuthenticationReporter;
import org.apache.sshd.client.auth.password.UserAuthPasswordFactory;
import org.apache.sshd.client.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.client.config.hosts.HostConfigEntryResolver;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.NamedResource;
import org.apache.sshd.common.config.keys.FilePasswordProvider;
import org.apache.sshd.common.keyprovider.KeyIdentityProvider;
import org.apache.sshd.common.util.security.SecurityUtils;
import org.apache.sshd.core.CoreModuleProperties;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.SftpClientFactory;

/** An authenticated SFTP connection. */
final class SftpConnection implements AutoCloseable {
  private final SshClient client;
  private final SftpClient sftp;

  private SftpConnection(SshClient client, SftpClient sftp) {
    this.client = client;
    this.sftp = sftp;
  }

  static SftpConnection open(SftpServer server, Duration maxIdleTime) throws IOException {
    HostKeyVerifier hostKeyVerifier = new HostKeyVerifier(server.hostKeys());
    SshClient client = createClient(server, hostKeyVerifier);
    CoreModuleProperties.IDLE_TIMEOUT.set(client, server.timeout().plus(maxIdleTime));
    client.start();
    try {
      ClientSession session =
          client
              .connect(server.user(), server.host(), server.port())
              .verify(server.timeout())
              .getSession();
      authenticate(session, server, hostKeyVerifier);
      return new SftpConnection(client, SftpClientFactory.instance().createSftpClient(session));
    } catch (IOException | RuntimeException e) {
      client.stop();
      throw e;
    }
  }

  /** Lists the regular files that match {@code pattern}, oldest first. */
  List<RemoteFile> listFiles(PathPattern pattern) throws IOException {
    List<RemoteFile> files = new ArrayList<>();
    try {
      for (SftpClient.DirEntry entry : sftp.readEntries(pattern.getDirectory())) {
        if (entry.getAttributes().isRegularFile() && pattern.matches(entry.getFilename())) {
          files.add(
              toRemoteFile(pattern.getDirectory() + entry.getFilename(), entry.getAttributes()));
        }
      }
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
    files.sort(Comparator.comparing(RemoteFile::modified).thenComparing(RemoteFile::path));
    return files;
  }

  InputStream openFile(RemoteFile file) throws IOException {
    return sftp.read(file.path());
  }

  /**
   * Writes {@code remotePath}, and waits for the server to acknowledge every write. After a failure
   * it removes the partial file, if the connection still works.
   */
  void uploadFile(Path file, String remotePath) throws IOException {
    OutputStream out = sftp.write(remotePath);
    try (out) {
      Files.copy(file, out);
    } catch (IOException e) {
      try {
        sftp.remove(remotePath);
      } catch (IOException removalFailure) {
        e.addSuppressed(removalFailure);
      }
      throw e;
    }
  }

  @Override
  public void close() {
    client.stop();
  }

  private static RemoteFile toRemoteFile(String path, SftpClient.Attributes attributes) {
    var modified = attributes.getModifyTime();
    return new RemoteFile(
        path, attributes.getSize(), modified == null ? Instant.EPOCH : modified.toInstant());
  }

  /**
   * Creates a client that ignores ~/.ssh and has a single password authentication method, so the
   * password is sent at most once.
   */
  private static SshClient createClient(SftpServer server, HostKeyVerifier hostKeyVerifier) {
    SshClient client = SshClient.setUpDefaultClient();
    client.setServerKeyVerifier(hostKeyVerifier);
    client.setHostConfigEntryResolver(HostConfigEntryResolver.EMPTY);
    client.setKeyIdentityProvider(KeyIdentityProvider.EMPTY_KEYS_PROVIDER);
    List<UserAuthFactory> authFactories = new ArrayList<>();
    if (server.privateKey() != null) {
      client.setKeyIdentityProvider(
          KeyIdentityProvider.wrapKeyPairs(
              loadKeyPairs(server.privateKey(), server.settingPath())));
      authFactories.add(UserAuthPublicKeyFactory.INSTANCE);
    }
    if (server.password() != null) {
      client.addPasswordIdentity(server.password());
      authFactories.add(UserAuthPasswordFactory.INSTANCE);
    }
    client.setUserAuthFactories(authFactories);

    return client;
  }

  private static Iterable<KeyPair> loadKeyPairs(KeyFile key, String settingPath) {
    String errorMessage =
        ("%s.private_key: %s can't be read as an SSH private key. Check the file, and"
                + " private_key_passphrase.")
            .formatted(settingPath, key.file());
    try (InputStream in = Files.newInputStream(key.file())) {
      Iterable<KeyPair> keyPairs =
          SecurityUtils.loadKeyPairIdentities(
              null,
              NamedResource.ofName(key.toString()),
              in,
              FilePasswordProvider.of(key.passphrase()));
      if (keyPairs == null) {
        throw new InvalidInputException(errorMessage);
      }
      return keyPairs;
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw new InvalidInputException(errorMessage, e);
    }
  }

  private static void authenticate(
      ClientSession session, SftpServer server, HostKeyVerifier hostKeyVerifier)
      throws IOException {
    AtomicBoolean passwordSent = new AtomicBoolean();
    session.setPasswordAuthenticationReporter(
        new PasswordAuthenticationReporter() {
          @Override
          public void signalAuthenticationAttempt(
              ClientSession unused,
              String service,
              String oldPassword,
              boolean changed,
              String password) {
            passwordSent.set(true);
          }
        });
    try {
      session.auth().verify(server.timeout());
    } catch (IOException e) {
      if (hostKeyVerifier.getRejectedKey() != null) {
        throw new LongviewException(
            ("%s presented the host key %s, which is not in %s.host_key, so no credentials"
                    + " were sent. Add it there only once the server's owner has confirmed it.")
                .formatted(server.host(), hostKeyVerifier.getRejectedKey(), server.settingPath()),
            e);
      }
      // Some servers close the connection on a wrong password, so any failure after the password
      // was sent counts as a rejection.
      if (passwordSent.get()) {
        throw new PasswordRejectedException(server, e);
      }
      throw new LongviewException(
          ("Could not sign in to %s: %s. Check %s.user, and that the account accepts this"
                  + " key or a password.")
              .formatted(server.formatAddress(), e.getMessage(), server.settingPath()),
          e);
    }
  }
}
