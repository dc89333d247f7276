package dev.longview.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OperationsTest {
  private static final Notice NOTICE = Notice.note("A backup was skipped.");

  private final List<String> messages = new ArrayList<>();
  private HistoryRuntime runtime;

  @BeforeEach
  void createRuntime(@TempDir Path directory) {
    runtime =
        new HistoryRuntime(
            directory, RuntimeSettings.defaults(), InstantSource.system(), messages::add);
  }

  @Test
  void addsNoticeOfLowerLayerToResult() {
    OperationResult<Integer> result =
        Operations.run(
            runtime,
            Requirement.NONE,
            _ -> {
              runtime.reportNotice(NOTICE);
              return 1;
            });

    assertThat(result.notices()).containsExactly(NOTICE);
    assertThat(messages).isEmpty();
  }

  @Test
  void passesNoticesOfFailedOperationToListener() {
    assertThatThrownBy(() ->
            Operations.run(
                runtime,
                Requirement.NONE,
                result -> {
                  result.addNotice(NOTICE);
                  throw new LongviewException("The disk is full.");
                }))
        .isInstanceOf(LongviewException.class);

    assertThat(messages).containsExactly(NOTICE.text());
  }
}
