package dev.longview.faults;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.kafka.streams.errors.TaskCorruptedException;
import org.apache.kafka.streams.processor.internals.StreamTask;
import org.apache.kafka.streams.processor.internals.StreamThread;
import org.apache.kafka.streams.processor.internals.Task;

/**
 * Makes Streams revive the tasks of one thread, in whichever process runs them. Streams handles a
 * {@link TaskCorruptedException}, which a commit timeout also causes, by suspending the tasks,
 * closing them, restoring their state and initializing the same objects again. The harness's clock,
 * which processors call, throws it. Files carry the request and the confirmation between processes.
 */
final class TaskRevival {
  private final Path requestFile;
  private final Path confirmationFile;

  TaskRevival(Path directory) {
    requestFile = directory.resolve("revival-request");
    confirmationFile = directory.resolve("revival-confirmation");
  }

  /**
   * Requests a revival at the next processed record. The tasks must have no uncommitted output,
   * because no producer has failed, and so Streams would commit that output without its offsets.
   */
  void createRequest() throws IOException {
    Files.deleteIfExists(confirmationFile);
    Files.createFile(requestFile);
  }

  boolean isRequested() {
    return Files.exists(requestFile);
  }

  /** Deletes the request, and returns whether it was still there. At most one caller gets true. */
  boolean claimRequest() {
    try {
      return Files.deleteIfExists(requestFile);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether a task with state was seen to stop and then to run again. */
  boolean isConfirmed() {
    return Files.exists(confirmationFile);
  }

  /**
   * Throws only while a record is processed. Streams drops a punctuator that throws from its queue,
   * which would hide a stale one.
   */
  void throwIfProcessingRecord() {
    if (Thread.currentThread() instanceof StreamThread thread
        && isProcessingRecord()
        && claimRequest()) {
      List<Task> tasks =
          thread.readOnlyActiveTasks().stream()
              .filter(task -> task.state() == Task.State.RUNNING)
              .toList();
      tasks.stream()
          .filter(task -> !task.changelogPartitions().isEmpty())
          .forEach(task -> Thread.startVirtualThread(() -> confirmRevival(task, thread)));
      throw new TaskCorruptedException(tasks.stream().map(Task::id).collect(Collectors.toSet()));
    }
  }

  private static boolean isProcessingRecord() {
    return StackWalker.getInstance()
        .walk(frames ->
            frames.anyMatch(frame ->
                frame.getClassName().equals(StreamTask.class.getName())
                    && frame.getMethodName().equals("process")));
  }

  private void confirmRevival(Task task, StreamThread thread) {
    long deadlineNanos = System.nanoTime() + Jvm.TIMEOUT.toNanos();
    boolean stopped = false;
    try {
      while (thread.isAlive() && System.nanoTime() - deadlineNanos < 0) {
        if (task.state() != Task.State.RUNNING) {
          stopped = true;
        } else if (stopped) {
          Files.writeString(confirmationFile, task.id().toString());
          return;
        }
        Thread.sleep(stopped ? 50 : 2);
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("Cannot confirm the revival of task " + task.id(), e);
    }
  }
}
