package dev.longview.service;

import dev.longview.common.Notice;
import java.util.ArrayList;
import java.util.List;

/** Collects the notices and the status of a running operation. Thread-safe. */
public final class ResultBuilder {
  private final List<Notice> notices = new ArrayList<>();
  private OperationResult.Status status = OperationResult.Status.OK;

  ResultBuilder() {}

  public synchronized void addNotice(Notice notice) {
    notices.add(notice);
  }

  synchronized void addFirstNotice(Notice notice) {
    notices.addFirst(notice);
  }

  synchronized List<Notice> listNotices() {
    return List.copyOf(notices);
  }

  public synchronized void setStatus(OperationResult.Status status) {
    this.status = status;
  }

  synchronized <T> OperationResult<T> build(T value) {
    return new OperationResult<>(value, notices, status);
  }
}
