package dev.longview.faults;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Forwards one loopback port to another, and can stall or drop the connections. Thread-safe. */
final class TcpProxy implements AutoCloseable {
  /** How a network partition appears to the two ends of a connection. */
  enum Mode {
    FORWARD,
    /** Bytes are delivered after the partition ends, as TCP's retransmission would do. */
    STALL,
    /** Open connections are closed, and so is each new one. */
    DROP
  }

  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private final ServerSocket listener;
  private final int targetPort;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private Mode mode = Mode.FORWARD;
  private boolean blockedTraffic;

  TcpProxy(int targetPort) {
    this.targetPort = targetPort;
    try {
      listener = new ServerSocket(0, 128, LOOPBACK);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread.startVirtualThread(this::acceptConnections);
  }

  int getPort() {
    return listener.getLocalPort();
  }

  synchronized void block(Mode blockingMode) {
    mode = blockingMode;
    blockedTraffic = false;
    if (mode == Mode.DROP) {
      blockedTraffic = !sockets.isEmpty();
      sockets.forEach(this::closeSocket);
    }
    notifyAll();
  }

  /** Returns whether any traffic was stalled or dropped since {@link #block}. */
  synchronized boolean unblock() {
    mode = Mode.FORWARD;
    notifyAll();
    return blockedTraffic;
  }

  private void acceptConnections() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        Thread.startVirtualThread(() -> connectToTarget(client));
      } catch (IOException _) {
        // The loop's condition tells a closed listener from a failed connection.
      }
    }
  }

  private void connectToTarget(Socket client) {
    try {
      Socket server = new Socket(LOOPBACK, targetPort);
      sockets.add(client);
      sockets.add(server);
      Thread.startVirtualThread(() -> copyBytes(server, client));
      copyBytes(client, server);
    } catch (IOException _) {
      closeSocket(client);
    }
  }

  private void copyBytes(Socket source, Socket destination) {
    byte[] buffer = new byte[1 << 16];
    try {
      destination.setTcpNoDelay(true);
      while (true) {
        int byteCount = source.getInputStream().read(buffer);
        // The end of the stream is stalled like any other segment.
        if (!waitUntilForwarding() || byteCount < 0) {
          return;
        }
        destination.getOutputStream().write(buffer, 0, byteCount);
      }
    } catch (IOException | InterruptedException _) {
      // One end has closed the connection, which the finally block passes on to the other.
    } finally {
      closeSocket(source);
      closeSocket(destination);
    }
  }

  /** Returns false if the connection must be dropped. */
  private synchronized boolean waitUntilForwarding() throws InterruptedException {
    blockedTraffic |= mode != Mode.FORWARD;
    while (mode == Mode.STALL) {
      wait();
    }
    return mode == Mode.FORWARD;
  }

  private void closeSocket(Socket socket) {
    sockets.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    block(Mode.DROP);
  }
}
