package dev.longview.server.remote;

import java.net.URI;

/**
 * The connection details that a running service publishes to the owner of its data directory.
 *
 * @param ownerToken the only token that may run every command, and therefore refer to files on the
 *     server
 */
public record ServiceAddress(URI url, String ownerToken, ConfigFile config) {
  @Override
  public String toString() {
    return url.toString();
  }
}
