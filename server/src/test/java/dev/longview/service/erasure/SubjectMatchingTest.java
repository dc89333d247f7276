package dev.longview.service.erasure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.testing.SharedHistoryFixture;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/**
 * The SQL that finds a subject's rows agrees with the digests that block them from being reloaded.
 */
class SubjectMatchingTest extends SharedHistoryFixture {
  private static final long SEED = 20_261_101;
  private static final int SUBJECT_COUNT = 400;

  /** Each list holds the forms of one character that erasure treats as equal. */
  private static final List<List<String>> CHARACTER_FORMS =
      List.of(
          List.of("a", "A"),
          List.of("i", "I", "İ"),
          List.of("k", "K", "\u212a"),
          List.of("σ", "ς", "Σ"),
          List.of("é", "É"),
          List.of("ß", "ẞ"),
          List.of("𐐨", "𐐀"),
          List.of("'"),
          List.of("\""),
          List.of("\\"));

  private static final List<String> PADDINGS =
      List.of("", "", "", " ", "\t", "\r\n", "\f", "\u001f", "\u2003", "\u3000");

  SubjectMatchingTest() {
    super(
        """
        topics: {partitions: 1}
        tables:
          cards: {columns: {id: long, member: string}, identity: [id], subject: member}
          visits:
            columns: {id: string, member: string, day: date}
            identity: [id]
            event_time: day
            subject: member
        """);
  }

  @Test
  void erasesAndBlocksEveryFormOfKeyAndNoOtherKey() {
    Random random = new Random(SEED);
    List<Row> rows = new ArrayList<>();
    List<String> keys = new ArrayList<>();
    List<Map<String, Object>> expectedRows = new ArrayList<>();
    for (int subject = 0; subject < SUBJECT_COUNT; subject++) {
      List<Row> subjectRows = new ArrayList<>();
      for (int copy = 0; copy < 4; copy++) {
        subjectRows.add(
            history
                .createRow("cards")
                .with("id", 4L * subject + copy)
                .with("member", generateKey(subject, random)));
      }
      rows.addAll(subjectRows);
      if (random.nextBoolean()) {
        keys.add(generateKey(subject, random));
      } else {
        subjectRows.forEach(row -> expectedRows.add(row.toMap()));
      }
    }
    history.load(rows);

    assertThat(erase(keys).value().rows()).isEqualTo(4L * keys.size());

    assertThat(history.load(rows).sumCounts().erased()).isEqualTo(4L * keys.size());
    assertThat(history.queryRows("cards")).containsExactlyInAnyOrderElementsOf(expectedRows);
  }

  @Test
  void erasesPaddedAndFutureRowsAndKeepsReassignedRow() {
    LocalDate futureDate = LocalDate.now(ZoneOffset.UTC).plusYears(1);
    Row padded =
        history.createRow("visits").with("id", "v1").with("member", "Ada ").with("day", futureDate);
    Row reassigned =
        history.createRow("visits").with("id", "v2").with("member", "ada").with("day", futureDate);
    history.load(List.of(padded, reassigned));
    history.load(List.of(reassigned.with("member", "bob")));

    assertThat(erase(List.of("ada")).value().rows()).isEqualTo(1);

    assertThat(history.load(List.of(padded)).sumCounts().erased()).isEqualTo(1);
    assertThat(history.queryRows("visits")).containsExactly(reassigned.toMap());
    assertThat(history.run("sql", "FROM visits_versioned").expectStatus(0).out())
        .doesNotContainIgnoringCase("ada");
    history.run("verify").expectStatus(0);
  }

  private OperationResult<ErasureReceipt> erase(List<String> keys) {
    return history.getLongview().getErasureService().erase(keys, "tester", Progress.NONE);
  }

  /**
   * Spells the three decimal digits of {@code subject}, each with a random form of one character.
   */
  private static String generateKey(int subject, Random random) {
    return "%03d"
        .formatted(subject)
        .chars()
        .mapToObj(digit -> chooseElement(CHARACTER_FORMS.get(Character.digit(digit, 10)), random))
        .collect(
            Collectors.joining(
                "", chooseElement(PADDINGS, random), chooseElement(PADDINGS, random)));
  }

  private static String chooseElement(List<String> elements, Random random) {
    return elements.get(random.nextInt(elements.size()));
  }
}
