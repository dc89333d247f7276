package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Values whose meaning depends on their quoting, their column or the rest of the file. */
class FileValuesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1,234;1,234 | 1,234,567;1 | orders 1234 1234.000
          1,234;1,234 | 1;12.5      | orders 1234 1234.000
          1.234;1.234 | 1;12,5      | orders 1234 1234.000
          5,000;1,234 | 1;1.000,5   | orders 5 1.234
          5;1.234     | 1;2         | orders 5 1.234
          2E+03;1.5E+03 | 1;2       | orders 2000 1500.000
          """)
  void readsNumbersByDecimalMarkOfFile(String firstValues, String laterValues, String expectedRow) {
    String csv = "order_no;quantity;price\na;" + firstValues + "\nb;" + laterValues + "\n";
    assertThat(new TestFileReader().readFile("orders.csv", csv).formatRows("quantity", "price"))
        .hasSize(2)
        .startsWith(expectedRow);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1,234       | 7    | 8    | could mark thousands or decimals
          1,234       | 12,5 | 12.5 | could mark thousands or decimals
          1.23457E+12 | 7    | 8    | dropped its last digits
          """)
  void rejectsNumberThatFileDoesNotSettle(
      String first, String second, String third, String expectedReason) {
    String csv = "order_no;price\na;%s\nb;%s\nc;%s\n".formatted(first, second, third);
    assertThat(new TestFileReader().readFile("orders.csv", csv).rejections)
        .singleElement()
        .satisfies(rejection -> assertThat(rejection.reason()).contains(expectedReason));
  }

  @Test
  void readsGroupedIds() {
    String csv =
        "JobID;SubscriberKey;EventDate\n12,345;a;2026-01-20 10:00:07\n2,000;a;2026-01-20 10:00:07\n";
    assertThat(new TestFileReader().readFile("opens.csv", csv).getColumnValues("JobID"))
        .containsExactly("12345", "2000");
  }

  @Test
  void readsOnlyUnquotedNullLiteralAsNull() {
    String csv =
        """
        JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate
        1,2,1,31,NULL,2026-01-20 10:00:07
        1,2,1,32,"Null",2026-01-20 10:00:07
        1,2,1,33,"","2026-01-20 10:00:07"
        """;
    assertThat(
            new TestFileReader()
                .readFile("opens.csv", csv)
                .formatRows("SubscriberID", "SubscriberKey"))
        .containsExactly("opens 31 null", "opens 32 Null", "opens 33 null");
    assertThat(
            new TestFileReader()
                .readFile("claims.csv", "id,note\na,NULL\n")
                .getColumnValues("note"))
        .containsExactly("NULL");
  }
}
