package dev.longview.common.errors;

import java.io.Serializable;
import java.util.List;

/**
 * The cause of a refusal that one option of the request resolves. An interface that has no command
 * line shows {@code reason} beside its own control for the option.
 *
 * @param reason the cause as sentences, without the remedy that names a command-line flag
 * @param fileColumns the column names of the refused file; empty if they are unknown or irrelevant
 */
public record OptionProblem(Option option, String reason, List<String> fileColumns)
    implements Serializable {
  /** An option. Its name in lower case is that of the API's parameter. */
  public enum Option {
    TABLE,
    ZONE,
    DATE_ORDER,
    ENCODING,
    COLUMNS,
    MAP,
    NO_QUOTES,
    FROM,
    TO,
    ALLOW_NEAR_MATCHES,
    ALLOW_GAPS;

    public OptionProblem createProblem(String reason) {
      return new OptionProblem(this, reason, List.of());
    }

    public OptionProblem createProblem(String reason, List<String> fileColumns) {
      return new OptionProblem(this, reason, List.copyOf(fileColumns));
    }
  }
}
