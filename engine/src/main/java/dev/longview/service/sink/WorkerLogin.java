package dev.longview.service.sink;

import dev.longview.common.errors.LongviewException;
import dev.longview.embedded.PrivateFiles;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The login of a local Connect worker's API, stored in the data directory as a netrc file. */
final class WorkerLogin {
  private static final String HOST = "127.0.0.1";
  private static final Pattern ENTRY = Pattern.compile("machine \\S+ login (\\S+) password (\\S+)");

  private WorkerLogin() {}

  /** Stores {@code userInfo}, which is {@code USER:PASSWORD}, for the worker at {@code url}. */
  static void store(Path dataDirectory, URI url, String userInfo) {
    Path file = resolveFile(dataDirectory, url);
    try {
      PrivateFiles.write(
          file, "machine %s login %s\n".formatted(HOST, userInfo.replace(":", " password ")));
    } catch (IOException e) {
      throw new LongviewException(
          "Can't write %s (%s). Check its owner and its disk.".formatted(file, e), e);
    }
  }

  /**
   * Finds the stored {@code USER:PASSWORD} for {@code url}. The host must be 127.0.0.1, since
   * another process could listen on the same port of any other address.
   */
  static Optional<String> find(Path dataDirectory, URI url) {
    if (!HOST.equals(url.getHost())) {
      return Optional.empty();
    }
    Path file = resolveFile(dataDirectory, url);
    try {
      Matcher entry = ENTRY.matcher(Files.readString(file));
      return entry.find() ? Optional.of(entry.group(1) + ":" + entry.group(2)) : Optional.empty();
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw new LongviewException(
          "Can't read %s (%s). Run the command as its owner.".formatted(file, e), e);
    }
  }

  /** Replaces the host {@code localhost}, which may resolve to ::1, with the worker's address. */
  static URI normalizeHost(URI url) {
    return URI.create(url.toString().replaceFirst("^http://localhost:", "http://" + HOST + ":"));
  }

  private static Path resolveFile(Path dataDirectory, URI url) {
    return dataDirectory.resolve("connect-" + url.getPort() + ".netrc");
  }
}
