package dev.longview.source.sftp;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.time.Instant;

/**
 * A file as the server lists it. The same path with a different size or modification time is a
 * different file.
 */
public record RemoteFile(String path, long size, Instant modified) {
  @JsonIgnore
  public String getName() {
    return path.substring(path.lastIndexOf('/') + 1);
  }
}
