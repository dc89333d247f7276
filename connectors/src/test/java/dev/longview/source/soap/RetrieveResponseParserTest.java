package dev.longview.source.soap;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.schema.table.Rejection;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import javax.xml.stream.XMLStreamException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetrieveResponseParserTest {
  private static final String IDS = "<SendID>1</SendID><BatchID>2</BatchID>";
  private static final String DATE = "<EventDate>2026-07-01T10:00:00</EventDate>";

  @Test
  void parsesRecordedResponses() throws Exception {
    RetrieveResponse empty =
        parseResponse(Wsdl.readReferenceFile("retrieve-reply-empty.xml"), List.of());
    RetrieveResponse email =
        parseResponse(
            Wsdl.readReferenceFile("retrieve-reply-email.xml"),
            List.of("Client.ID", "ID", "CreatedDate", "ObjectID"));

    assertThat(empty)
        .isEqualTo(new RetrieveResponse("OK", "02cd5ccb-8f84-4651-826f-71169eeecf05", List.of()));
    assertThat(email.isLastPage()).isTrue();
    assertThat(email.results())
        .containsExactly(new String[] {"6227021", "90", "2014-04-07T18:59:58.293", null});
  }

  @ParameterizedTest
  @CsvSource({
    "2026-07-01T10:00:00, 2026-07-01T16:00:00Z",
    "2026-07-01T10:00:00.5, 2026-07-01T16:00:00.500Z",
    "2026-07-01T10:00:00.123, 2026-07-01T16:00:00.123Z",
    "2026-07-01T10:00:00+02:00, 2026-07-01T08:00:00Z"
  })
  void parsesDates(String text, Instant expected) throws Exception {
    Page page = parsePage(EventType.OPEN, IDS + "<EventDate>" + text + "</EventDate>");

    assertThat(page.rows().getFirst().toMap()).containsEntry("EventDate", expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<PartnerProperties><Name>ListID</Name><Value>7</Value></PartnerProperties>",
        "<ListID>7</ListID>",
        "<List><Client><ID>9</ID></Client><ID>7</ID></List>"
      })
  void parsesListIdInEachXmlRepresentation(String listXml) throws Exception {
    Page page = parsePage(EventType.SENT, listXml + IDS + DATE);

    assertThat(page.rows().getFirst().toMap()).containsEntry("ListID", 7L);
  }

  @Test
  void parsesFullPageOfUrlsWithManyAmpersands() throws Exception {
    String[] clicks = new String[2500];
    Arrays.fill(
        clicks, IDS + DATE + "<URL>https://example.com/?" + "a=1&amp;".repeat(50) + "</URL>");

    assertThat(parsePage(EventType.CLICK, clicks).rows()).hasSize(clicks.length);
  }

  @Test
  void preservesCharactersThatXmlForbids() throws Exception {
    String escape = Character.toString(0x1B);
    String reasonXml =
        "&#x1B;[0m &#27;" + escape + " &#xD83D;&#xDE00; &#233;&#36;&#10; &#0; &amp;#x1B;.";
    String expected =
        escape + "[0m " + escape + escape + " 😀 é$\n " + Character.toString(0xFFFD) + " &#x1B;.";
    // The repetitions put a reference across the boundary of the parser's buffer.
    String[] bounces = new String[5000];
    Arrays.fill(bounces, IDS + DATE + "<SMTPReason>" + reasonXml + "</SMTPReason>");

    assertThat(parsePage(EventType.BOUNCE, bounces).rows())
        .hasSize(bounces.length)
        .extracting(row -> row.toMap().get("SMTPBounceReason"))
        .containsOnly(expected);
  }

  @Test
  void rejectsResultWithInvalidOrMissingProperty() throws Exception {
    Page page =
        parsePage(
            EventType.BOUNCE,
            IDS + "<EventDate>soon</EventDate>",
            DATE,
            IDS + DATE + "<SMTPCode>5.1.1</SMTPCode>");

    assertThat(page.rejections())
        .extracting(Rejection::reason)
        .containsExactly("EventDate is not a timestamp", "JobID is missing");
    assertThat(page.rejections().getFirst().fields()).containsEntry("EventDate", "soon");
    assertThat(page.rows()).hasSize(1);
  }

  @Test
  void rejectsDoctypeDeclaration(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("status.txt"), "OK");
    String xml =
        "<!DOCTYPE r [<!ENTITY e SYSTEM '%s'>]><r><OverallStatus>&e;</OverallStatus></r>"
            .formatted(file.toUri());

    assertThatThrownBy(() -> parseResponse(xml, List.of()))
        .hasMessageContaining("no document type");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "<html>Sign in</html>", "<r><OverallStatus>OK</OverallStatus>"})
  void rejectsIncompleteOrNonSoapResponse(String xml) {
    assertThatThrownBy(() -> parseResponse(xml, List.of())).isInstanceOf(XMLStreamException.class);
  }

  private static Page parsePage(EventType type, String... results) throws XMLStreamException {
    String xml =
        "<r><OverallStatus>OK</OverallStatus><Results>"
            + String.join("</Results><Results>", results)
            + "</Results></r>";
    return new ResultMapper(type.getObjectType(), ZoneOffset.ofHours(-6))
        .toPage(parseResponse(xml, type.getObjectType().listPropertyNames()));
  }

  private static RetrieveResponse parseResponse(String xml, List<String> properties)
      throws XMLStreamException {
    return RetrieveResponseParser.parse(new ByteArrayInputStream(xml.getBytes(UTF_8)), properties);
  }
}
