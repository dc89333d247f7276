package dev.longview.embedded;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;

/** Finds free ports on loopback. */
public final class Ports {
  /** The address on which every embedded server listens. */
  public static final String HOST = "127.0.0.1";

  /**
   * Ports are chosen below every system's ephemeral range. An ephemeral port can be taken by any
   * outgoing connection before the server binds it.
   */
  private static final int FIRST_PORT = 20_000;

  private static final int FIRST_EPHEMERAL_PORT = 32_768;
  private static final int MAX_ATTEMPTS = 1000;

  private Ports() {}

  public static int findFree() {
    return new Random()
        .ints(MAX_ATTEMPTS, FIRST_PORT, FIRST_EPHEMERAL_PORT)
        .flatMap(port -> tryBind(port).stream())
        .findFirst()
        .orElseThrow(() -> new LongviewException("No port is free on loopback."));
  }

  public static int findFreeExcluding(int excludedPort) {
    return IntStream.generate(Ports::findFree)
        .filter(port -> port != excludedPort)
        .findFirst()
        .orElseThrow();
  }

  /** Returns {@code preferredPort} if it is free, and otherwise any free port. */
  public static int findFreePreferring(int preferredPort) {
    return tryBind(preferredPort).orElseGet(Ports::findFree);
  }

  private static OptionalInt tryBind(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return OptionalInt.of(socket.getLocalPort());
    } catch (IOException e) {
      return OptionalInt.empty();
    }
  }
}
