package dev.longview.source.sftp;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PublicKey;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.file.virtualfs.VirtualFileSystemFactory;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.keyprovider.SimpleGeneratorHostKeyProvider;
import org.apache.sshd.server.session.ServerSession;
import org.apache.sshd.sftp.server.FileHandle;
import org.apache.sshd.sftp.server.Handle;
import org.apache.sshd.sftp.server.SftpEventListener;
import org.apache.sshd.sftp.server.SftpSubsystemFactory;

/**
 * A real SSHD server on loopback, which serves a directory and counts password attempts and
 * downloads.
 */
public final class LocalSftpServer implements AutoCloseable {
  public static final String USER = "7001234";
  public static final String PASSWORD = "made-up-password";

  private final SshServer server = SshServer.setUpDefaultServer();
  private final SimpleGeneratorHostKeyProvider hostKeyProvider =
      new SimpleGeneratorHostKeyProvider();
  private final Path exportDirectory;
  private final AtomicInteger passwordAttemptCount = new AtomicInteger();
  private final AtomicInteger downloadCount = new AtomicInteger();
  private volatile Runnable onDownload = () -> {};

  public LocalSftpServer(Path root) throws IOException {
    exportDirectory = Files.createDirectories(root.resolve("Export"));
    SftpSubsystemFactory sftp = new SftpSubsystemFactory();
    sftp.addSftpEventListener(
        new SftpEventListener() {
          @Override
          public void open(ServerSession session, String id, Handle handle) {
            if (handle instanceof FileHandle) {
              downloadCount.incrementAndGet();
              onDownload.run();
            }
          }
        });
    server.setHost(getHost());
    server.setKeyPairProvider(hostKeyProvider);
    server.setFileSystemFactory(new VirtualFileSystemFactory(root));
    server.setSubsystemFactories(List.of(sftp));
    authorizeKeys(List.of());
    server.setPasswordAuthenticator((user, password, session) -> {
      passwordAttemptCount.incrementAndGet();
      return user.equals(USER) && password.equals(PASSWORD);
    });
    server.start();
  }

  /** The local directory that clients see as /Export. */
  public Path getExportDirectory() {
    return exportDirectory;
  }

  public String getHost() {
    return InetAddress.getLoopbackAddress().getHostAddress();
  }

  public int getPort() {
    return server.getPort();
  }

  public PublicKey getHostKey() {
    return hostKeyProvider.loadKeys(null).getFirst().getPublic();
  }

  public String getFingerprint() {
    return KeyUtils.getFingerPrint(getHostKey());
  }

  public void authorizeKeys(List<PublicKey> keys) {
    server.setPublickeyAuthenticator(
        (user, key, session) -> KeyUtils.findMatchingKey(key, keys) != null);
  }

  public void onDownload(Runnable action) {
    onDownload = action;
  }

  public int getPasswordAttemptCount() {
    return passwordAttemptCount.get();
  }

  public int getDownloadCount() {
    return downloadCount.get();
  }

  @Override
  public void close() throws IOException {
    server.stop(true);
  }
}
