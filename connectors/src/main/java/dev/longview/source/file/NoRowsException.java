package dev.longview.source.file;

import dev.longview.common.errors.OptionProblem;
import dev.longview.common.errors.OptionProblem.Option;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file has no rows to load. The message continues a sentence that begins with the file's name.
 */
final class NoRowsException extends RuntimeException {
  /** Why the file has no rows to load, which determines whether it is skipped or rejected. */
  enum Category {
    /** The file is empty, so it is skipped even if it was specified explicitly. */
    EMPTY,
    /** The file was recognized as something that must not be loaded. */
    UNRELATED,
    /** The content was not recognized, so the file's name determines whether it is skipped. */
    UNRECOGNIZED
  }

  private final Category category;
  private final String remedy;
  private final String quotation;
  private @Nullable Option option;
  private List<String> fileColumns = List.of();

  NoRowsException(Category category, String reason, String remedy) {
    this(category, reason, remedy, "");
  }

  /** Creates an exception with the {@code quotation} of a {@link RefusedFileException}. */
  NoRowsException(Category category, String reason, String remedy, String quotation) {
    super(reason, null, false, false);
    this.category = category;
    this.remedy = remedy;
    this.quotation = quotation;
  }

  /** Creates an exception for a file that is loaded only if the user states its table. */
  static NoRowsException createUnrelated(String reason) {
    return new NoRowsException(
            Category.UNRELATED, reason, "To load it, pass it as the only file, with --table.")
        .withOption(Option.TABLE, List.of());
  }

  /** Sets the fields of the refusal's {@link OptionProblem}, and returns this exception. */
  NoRowsException withOption(Option resolvingOption, List<String> columnNames) {
    option = resolvingOption;
    fileColumns = columnNames;
    return this;
  }

  Category getCategory() {
    return category;
  }

  /** Converts this to a refusal whose message begins with {@code subject}. */
  RefusedFileException toRefusal(String subject) {
    String reason = subject + " " + getMessage() + ".";
    return new RefusedFileException(
        (reason + " " + remedy).strip(),
        quotation,
        option == null
            ? null
            : option.createProblem((reason + " " + quotation).strip(), fileColumns));
  }
}
