package dev.longview.schema.table;

import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists the parts of a rejected row that could identify a person, however the row was split. */
public final class RejectionTokens {
  private static final Pattern SHORT_NUMBER = Pattern.compile("\\d{0,4}");

  private RejectionTokens() {}

  /**
   * Returns the row's {@linkplain Rejection#extractSubjectCandidates candidates}, and the values
   * inside each field, since a wrong delimiter or a stray quote merges several into one.
   */
  public static Set<String> listTokens(Rejection rejection) {
    Stream<String> innerValues =
        rejection.fields().values().stream()
            .flatMap(field -> RawTokens.extractTokens(field, false))
            .map(String::strip)
            .filter(SHORT_NUMBER.asMatchPredicate().negate());
    return Stream.concat(rejection.extractSubjectCandidates(null), innerValues)
        .collect(Collectors.toSet());
  }
}
