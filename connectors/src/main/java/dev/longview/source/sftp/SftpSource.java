package dev.longview.source.sftp;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.sshd.sftp.common.SftpConstants;
import org.apache.sshd.sftp.common.SftpException;
import org.bouncycastle.openpgp.PGPException;
import org.jspecify.annotations.Nullable;

/**
 * Downloads the complete files that match a pattern. It never modifies the server. A service must
 * keep one instance for its lifetime, because the instance records that the password was rejected.
 */
public final class SftpSource {
  private static final Pattern ENCRYPTED_FILE_NAME = Pattern.compile("(?i)(.+)\\.(pgp|gpg|asc)");

  /**
   * Waits for the settle time, during which a file that is still being uploaded changes its size or
   * modification time.
   */
  interface Sleeper {
    void sleep(Duration duration) throws InterruptedException, IOException;
  }

  private final SftpSettings settings;
  private final Sleeper sleeper;
  private final PathPattern pattern;
  private final @Nullable PgpKeys pgpKeys;
  private final SftpConnector connector;

  public SftpSource(SftpSettings settings) {
    this(settings, duration -> Thread.sleep(duration));
  }

  public SftpSource(SftpSettings settings, Sleeper sleeper) {
    this.settings = settings;
    this.sleeper = sleeper;
    connector = new SftpConnector(settings.server());
    pattern = settings.path();
    pgpKeys = settings.pgpKey() == null ? null : new PgpKeys(settings.pgpKey());
  }

  /**
   * Connects to the server once and downloads the complete files. A file is complete if it isn't
   * empty, and its size and modification time are unchanged from before the settle time until after
   * its download.
   *
   * @param filter returns false for files that were already loaded and need no download
   */
  public synchronized Downloads fetch(Path tempDirectory, Predicate<RemoteFile> filter) {

    try (SftpConnection connection = connector.openConnection(settings.settleTime())) {
      List<RemoteFile> candidates = connection.listFiles(pattern).stream().filter(filter).toList();
      Downloads downloads = new Downloads(tempDirectory);
      try {
        if (!candidates.isEmpty()) {
          sleeper.sleep(settings.settleTime());
          downloadCompleteFiles(connection, candidates, downloads);
        }
        return downloads;
      } catch (IOException | InterruptedException | RuntimeException e) {
        downloads.close();
        throw e;
      }

    } catch (IOException e) {
      throw translateException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("The download was stopped. Nothing was loaded.", e);
    }
  }

  private void downloadCompleteFiles(
      SftpConnection connection, List<RemoteFile> candidates, Downloads downloads)
      throws IOException {
    Set<RemoteFile> filesAfterSettleTime = Set.copyOf(connection.listFiles(pattern));
    Map<RemoteFile, Path> copies = new HashMap<>();
    for (RemoteFile file : candidates) {
      if (file.size() > 0 && filesAfterSettleTime.contains(file)) {
        Path copy = downloads.createSubdirectory().resolve(file.getName());
        if (downloadFile(connection, file, copy)) {
          copies.put(file, copy);
        }
      }
    }
    Set<RemoteFile> filesAfterDownload = Set.copyOf(connection.listFiles(pattern));
    for (RemoteFile file : candidates) {
      Path copy = copies.get(file);
      if (copy != null && filesAfterDownload.contains(file)) {
        decryptAndAdd(file, copy, downloads);
      } else {
        downloads.addUnfinished(file);
      }
    }
  }

  /**
   * Downloads {@code file} to {@code copy}, and returns whether its size equals the listed size.
   */
  private static boolean downloadFile(SftpConnection connection, RemoteFile file, Path copy)
      throws IOException {
    long freeBytes = Files.getFileStore(requireNonNull(copy.getParent())).getUsableSpace();
    if (file.size() > freeBytes) {
      throw new LongviewException(
          "%s takes %,d bytes and the data directory's disk has %,d free. Free disk space, or narrow sources.sftp.path."
              .formatted(file.path(), file.size(), freeBytes));
    }
    try (InputStream in = connection.openFile(file)) {
      return BoundedCopy.copy(in, copy, file.size()) && Files.size(copy) == file.size();
    }
  }

  private void decryptAndAdd(RemoteFile file, Path copy, Downloads downloads) throws IOException {
    Matcher encryptedNameMatcher = ENCRYPTED_FILE_NAME.matcher(file.getName());
    if (!encryptedNameMatcher.matches()) {
      downloads.add(new Downloads.Download(file, copy));
      return;
    }
    if (pgpKeys == null) {
      String problem = file.path() + " is encrypted. Set sources.sftp.pgp_key to its secret key.";
      downloads.add(new Downloads.UnusableFile(file, problem));
      return;
    }
    Path plaintextFile = copy.resolveSibling(encryptedNameMatcher.group(1));
    try {
      pgpKeys.decrypt(copy, plaintextFile);
      downloads.add(new Downloads.Download(file, plaintextFile));
    } catch (PGPException | IOException | RuntimeException e) {
      // Bouncy Castle reports a corrupt packet with any of these three exception types.
      String problem =
          "%s can't be decrypted: %s. Export it again, encrypted for sources.sftp.pgp_key."
              .formatted(file.path(), Objects.requireNonNullElse(e.getMessage(), "it is damaged"));
      downloads.add(new Downloads.UnusableFile(file, problem));
    }
    Files.delete(copy);
  }

  private LongviewException translateException(IOException cause) {
    if (cause instanceof SftpException sftpException) {
      boolean missing =
          sftpException.getStatus() == SftpConstants.SSH_FX_NO_SUCH_FILE
              || sftpException.getStatus() == SftpConstants.SSH_FX_NO_SUCH_PATH;
      return new LongviewException(
          "Could not read %s on %s: %s. Check sources.sftp.path, and the account's permissions."
              .formatted(
                  pattern.getDirectory(),
                  settings.server().formatAddress(),
                  missing ? "no such file or directory" : sftpException.getMessage()),
          cause);
    }
    return new LongviewException(
        "Could not fetch from %s: %s. Check sources.sftp.host and port, and the network."
            .formatted(settings.server().formatAddress(), cause.getMessage()),
        cause);
  }
}
