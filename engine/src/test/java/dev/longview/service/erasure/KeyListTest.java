package dev.longview.service.erasure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyListTest {
  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsKeyListExportedFromSpreadsheet(Charset encoding) throws IOException {
    byte[] fileBytes =
        "\uFEFFRequests\r\nSubscriber Key,\r\nzoé-504 ;\r\n\r\n\"a,b\"\r\n'+33600\r\n"
            .getBytes(encoding);
    assertThat(KeyList.read("keys.csv", new ByteArrayInputStream(fileBytes)))
        .containsExactly("Requests", "zoé-504", "a,b", "+33600");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SubscriberKey\na\nSubscriberKey\nb\u00a0\n",
        "a\n\uFEFF\"SubscriberKey\"\nb\n",
        "RequestedOn,Contact Key\n2026-12-20,a\nRequestedOn,Contact Key\n2026-12-21,b\n",
        "SubscriberKey;Note\na;\"Delete my email address\"\nb;email\n",
        "Email\tSubscriberKey\nx@example.com\ta\nSubscriberKey\nb\n",
        "a\nRequestedOn,SubscriberKey\n2026-12-20,b\n"
      })
  void readsEveryKeyOfJoinedListsAndOfListsWithSeveralColumns(String content) {
    assertThat(readKeys(content)).containsExactly("a", "b");
  }

  @Test
  void usesAddressOfRowWithoutKey() {
    assertThat(
            readKeys("SubscriberKey,Mobile,Email\n,+33600000001,a@example.com\n,+33600000002,\n"))
        .containsExactly("a@example.com", "+33600000002");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SubscriberKey/aSubscriberKey/b | header joined to a value
          SubscriberKey,Day/a,1SubscriberKey,Day/b,2 | header joined to a value
          SubscriberKey,Day/,1 | has no key
          SubscriberKey,Day/a,b,1 | more values than the header
          SubscriberKey,Type/a,SubscriberKey | may be a row
          Day,Email/1,letter | no valid address in column 2
          """)
  void rejectsLineThatMayHideKey(String lines, String expectedMessage) {
    assertThatThrownBy(() -> readKeys(lines.replace('/', '\n')))
        .hasMessageContainingAll("Line 2 of keys.csv", expectedMessage);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "m-1,active|more than one",
        "m-1;active|more than one",
        "2.15E+09|rounded",
        "zoé|UTF-8"
      })
  void rejectsAmbiguousOrCorruptedLines(String line, String expectedMessage) {
    byte[] fileBytes = line.getBytes(ISO_8859_1);
    assertThatThrownBy(() -> KeyList.read("keys.csv", new ByteArrayInputStream(fileBytes)))
        .hasMessageContainingAll("Line 1 of keys.csv", expectedMessage);
  }

  private static List<String> readKeys(String content) {
    return KeyList.read("keys.csv", new ByteArrayInputStream(content.getBytes(UTF_8)));
  }
}
