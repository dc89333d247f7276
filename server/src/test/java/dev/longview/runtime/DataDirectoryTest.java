package dev.longview.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.interop.TestEnvironment;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataDirectoryTest {
  @Test
  void reportsLockHolderWhileWaitingForLock(@TempDir Path directory) {
    List<String> messages = new CopyOnWriteArrayList<>();
    try (DataDirectory waiter = new DataDirectory(directory, messages::add)) {
      CompletableFuture<Void> pendingLock;
      try (DataDirectory holder = new DataDirectory(directory, _ -> {})) {
        new OperationContext("longview pull", _ -> {})
            .call(() -> {
              holder.lockForWriting();
              return true;
            });

        pendingLock = CompletableFuture.runAsync(waiter::lockForWriting);
        TestEnvironment.await().until(() -> !messages.isEmpty());
      }
      pendingLock.join();
    }

    assertThat(messages)
        .singleElement()
        .asString()
        .contains("`longview pull`", "process " + ProcessHandle.current().pid());
  }
}
