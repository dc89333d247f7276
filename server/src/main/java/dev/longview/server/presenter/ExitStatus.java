package dev.longview.server.presenter;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.OperationResult;

/** The exit statuses of commands, which HTTP responses repeat in a header. */
public final class ExitStatus {
  public static final int OK = 0;
  public static final int FAILURE = 1;
  public static final int INVALID_INPUT = 2;
  public static final int DATA_UNAVAILABLE = 3;
  public static final int ROWS_REJECTED = 4;

  private ExitStatus() {}

  public static int of(OperationResult<?> result) {
    return switch (result.status()) {
      case OK -> OK;
      case HISTORY_INCOMPLETE -> DATA_UNAVAILABLE;
      case ROWS_REJECTED -> ROWS_REJECTED;
      case QUERY_INVALID, CONFIRMATION_REQUIRED -> INVALID_INPUT;
      case VERIFICATION_FAILED, REFRESH_FAILED, DELIVERY_FAILED -> FAILURE;
    };
  }

  public static int of(Exception failure) {
    return switch (failure) {
      case InvalidInputException _ -> INVALID_INPUT;
      case DataUnavailableException _ -> DATA_UNAVAILABLE;
      default -> FAILURE;
    };
  }
}
