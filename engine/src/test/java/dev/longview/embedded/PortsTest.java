package dev.longview.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;

class PortsTest {
  @Test
  void replacesOccupiedPortWithOneBelowEphemeralRange() throws IOException {
    try (ServerSocket occupied =
        new ServerSocket(Ports.findFree(), 1, InetAddress.getLoopbackAddress())) {
      assertThat(Ports.findFreePreferring(occupied.getLocalPort()))
          .isNotEqualTo(occupied.getLocalPort())
          .isLessThan(32_768);
    }
  }
}
