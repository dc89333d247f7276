package dev.longview.common.errors;

/** The history lacks data that a correct result requires. */
public class DataUnavailableException extends LongviewException {

  public DataUnavailableException(String message) {
    super(message);
  }

  public DataUnavailableException(String message, OptionProblem optionProblem) {
    super(message, optionProblem);
  }
}
