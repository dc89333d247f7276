package dev.longview.source.file;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Interprets the values of an EventType column. */
final class EventTypes {
  /**
   * What a value denotes.
   *
   * @param table the name of an event table; null if rows of this type are skipped
   * @param bounceCategory the BounceCategory that the value implies
   */
  record Meaning(@Nullable String table, @Nullable String bounceCategory) {}

  /** For each event table, the words for its events as a regular expression. */
  static final Map<String, String> WORDS_BY_TABLE =
      Map.of(
          "sent", "sent|sends?",
          "opens", "open(?:s|ed)?",
          "clicks", "(?:link)?click(?:s|ed|through)?",
          "bounces", "(?:hard|soft|other|block|technical|unknown)?bounce[sd]?",
          "unsubscribes", "unsub(?:s|scribe[sd]?|scription)?|opt(?:ed)?out",
          "complaints", "(?:spam)?complain(?:ts?|ed)|spam(?:report)?");

  static final String ACCEPTED_VALUES = "Sent, Open, Click, Bounce, Unsubscribe or Complaint";

  /** Marketing Cloud's other types of event, and those of other channels. */
  private static final Pattern UNSTORED_TYPE =
      Pattern.compile(
          "(email)?deliver(ed|y)(event)?"
              + "|.*(forward|survey|conversion|impression).*|(sms|push|mobile|whatsapp).*");

  private static final Pattern NOT_SENT_TYPE = Pattern.compile("notsent(event)?");
  private static final Meaning SKIPPED = new Meaning(null, null);

  private final Map<String, Meaning> mappedValues = new HashMap<>();
  private final Map<String, Pattern> patternsByTable = new HashMap<>();

  /** Takes the entries of {@code renames} whose target is an event table or {@code -}. */
  EventTypes(Map<String, String> renames) {
    renames.forEach((value, target) -> {
      if (target.equals(ReadOptions.IGNORE)) {
        mappedValues.put(Header.normalizeName(value), SKIPPED);
      } else if (isEventTableName(target)) {
        mappedValues.put(
            Header.normalizeName(value), new Meaning(target.toLowerCase(Locale.ROOT), null));
      }
    });
    WORDS_BY_TABLE.forEach((table, words) ->
        patternsByTable.put(
            table, Pattern.compile("(email)?(unique|first)?(" + words + ")(email|events?)?")));
  }

  static boolean isEventTableName(String name) {
    return WORDS_BY_TABLE.containsKey(name.toLowerCase(Locale.ROOT));
  }

  /**
   * Returns empty if {@code value} is not a known type. NotSent is skipped unless {@code
   * acceptsNotSent}.
   */
  Optional<Meaning> findMeaning(String value, boolean acceptsNotSent) {
    String word = Header.normalizeName(value);
    if (mappedValues.containsKey(word)) {
      return Optional.of(mappedValues.get(word));
    }
    if (NOT_SENT_TYPE.matcher(word).matches()) {
      return Optional.of(
          acceptsNotSent ? new Meaning(BuiltInTables.NOT_SENT.name(), null) : SKIPPED);
    }
    if (UNSTORED_TYPE.matcher(word).matches()) {
      return Optional.of(SKIPPED);
    }
    return findTableOfWord(word)
        .or(() -> findMentionedTable(value))
        .map(
            table -> new Meaning(table, table.equals("bounces") ? findBounceCategory(word) : null));
  }

  /** Returns the table for whose events the normalized {@code word} is a usual name. */
  Optional<String> findTableOfWord(String word) {
    for (Map.Entry<String, Pattern> entry : patternsByTable.entrySet()) {
      if (entry.getValue().matcher(word).matches()) {
        return Optional.of(entry.getKey());
      }
    }
    return Optional.empty();
  }

  private static Optional<String> findMentionedTable(String value) {
    List<TableDefinition> mentionedTables =
        FileNames.findMentionedTables(value, BuiltInTables.EVENTS);
    return mentionedTables.size() == 1 && !FileNames.negatesEvents(value)
        ? Optional.of(mentionedTables.getFirst().name())
        : Optional.empty();
  }

  private static @Nullable String findBounceCategory(String word) {
    return Stream.of("Hard", "Soft", "Block")
        .filter(category -> word.contains(category.toLowerCase(Locale.ROOT)))
        .map(category -> category + " bounce")
        .findFirst()
        .orElse(null);
  }
}
