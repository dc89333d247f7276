package dev.longview.source.file;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** Classifies files by name. */
public final class FileNames {
  private static final Pattern WORD_BREAK =
      Pattern.compile("[^\\p{L}]+|(?<=\\p{Ll})(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})");
  private static final Pattern UNFINISHED_OR_HIDDEN =
      Pattern.compile("(?i)(\\.|~\\$).*|.*\\.(tmp|part|partial|filepart|crdownload)");
  private static final Pattern DATA_FILE =
      Pattern.compile("(?i).*\\.(csv|tsv|tab|psv|jsonl|ndjson|parquet|xlsx?)(\\.(gz|pgp|gpg))?");
  private static final Pattern IMPRESSIONS = Pattern.compile(" impressions? ");
  private static final Pattern OTHER_EVENTS =
      compileWordPattern("conversions?|surveys?|ftaf|forwards?|sms|push");
  private static final String NEGATION =
      "(no|non|not|never|without|zero|except|excl|excluding|didn ?t|didnot|sans|ohne|nicht|keine)";
  private static final String NEGATION_PREFIX =
      " " + NEGATION + "( (yet|been|recent|recently|ever|any|email))* ?";
  private static final Pattern NEGATED_EVENTS =
      Pattern.compile(
          "("
              + NEGATION_PREFIX
              + "| un(?=sent|opened|clicked))"
              + "(sent|sends?|open(s|ed|ers?)?|click(s|ed|ers?)?|bounce[sd]?|unsub\\w*|complaints?)"
              + "(events?)? ");
  private static final Pattern OTHER_SUBSCRIBERS =
      Pattern.compile("(" + NEGATION_PREFIX + "| list )subscribers? ");
  private static final Pattern NOT_SENT = compileWordPattern("not ?sent(events?)?");
  private static final Pattern LIST_SUBSCRIBERS = compileWordPattern("list ?subscribers?");
  private static final Map<String, Pattern> BUILT_IN_TABLE_PATTERNS =
      Map.of(
          "sent", compileWordPattern("sent(event)?|sends"),
          "opens", compileWordPattern("open(s|event)?"),
          "clicks", compileWordPattern("click(s|event)?"),
          "bounces", compileWordPattern("(hard|soft|other)?bounce(s|event)?"),
          "unsubscribes", compileWordPattern("unsub(scribe)?(s|event)?"),
          "complaints", compileWordPattern("complaints?"),
          "subscribers", compileWordPattern("(all)?subscribers?"),
          "jobs", compileWordPattern("(send)?jobs?"));

  private FileNames() {}

  /**
   * Returns whether {@code baseName} is that of a hidden file, or the temporary name of a file that
   * is still being written.
   */
  public static boolean isUnfinishedOrHidden(String baseName) {
    return UNFINISHED_OR_HIDDEN.matcher(baseName).matches();
  }

  /**
   * Returns the tables that {@code name}, a file name or an EventType value, mentions as a whole
   * word.
   */
  static List<TableDefinition> findMentionedTables(String name, List<TableDefinition> tables) {
    String words = normalizeWords(name);
    return tables.stream().filter(table -> mentionsTable(words, table)).toList();
  }

  static boolean hasDataExtension(String baseName) {
    return DATA_FILE.matcher(baseName).matches();
  }

  /**
   * Returns whether {@code name} denotes the absence of an event, as {@code Non_Opens.csv} does.
   */
  static boolean negatesEvents(String name) {
    return NEGATED_EVENTS.matcher(normalizeWords(name)).find();
  }

  /**
   * Returns whether {@code baseName} is that of a file that resembles events but must not be loaded
   * as them: a negated name, or a Tracking Extract's impressions.
   */
  static boolean isNonEventFile(String baseName) {
    return negatesEvents(baseName) || IMPRESSIONS.matcher(normalizeWords(baseName)).find();
  }

  /** Returns whether {@code baseName} mentions a type of event that no built-in table holds. */
  static boolean mentionsOtherEvents(String baseName) {
    return OTHER_EVENTS.matcher(normalizeWords(baseName)).find();
  }

  static boolean mentionsNotSent(String baseName) {
    return NOT_SENT.matcher(normalizeWords(baseName)).find()
        && !IMPRESSIONS.matcher(normalizeWords(baseName)).find();
  }

  static boolean mentionsListSubscribers(String baseName) {
    return LIST_SUBSCRIBERS.matcher(normalizeWords(baseName)).find();
  }

  private static boolean mentionsTable(String words, TableDefinition table) {
    Pattern builtInPattern = BUILT_IN_TABLE_PATTERNS.get(table.name());
    return builtInPattern == null
        ? words.contains(normalizeWords(table.name()))
        : builtInPattern.matcher(OTHER_SUBSCRIBERS.matcher(words).replaceAll(" ")).find();
  }

  static boolean isBuiltIn(TableDefinition table) {
    return BuiltInTables.isBuiltIn(table);
  }

  private static String normalizeWords(String name) {
    return " " + WORD_BREAK.matcher(name).replaceAll(" ").strip().toLowerCase(Locale.ROOT) + " ";
  }

  private static Pattern compileWordPattern(String alternatives) {
    return Pattern.compile(" (" + alternatives + ") ");
  }
}
