package dev.longview.source.soap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.source.soap.DataExtensionClient.UpsertStatus;
import dev.longview.source.soap.fake.FakeDataExtension;
import dev.longview.source.soap.fake.FakeDataExtension.Field;
import dev.longview.source.soap.fake.FakeDataExtensionApi;
import dev.longview.source.soap.fake.FakeDataExtensionApi.Call;
import dev.longview.source.soap.fake.FakeDataExtensionApi.Failure;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.xml.sax.SAXException;

class DataExtensionClientTest {
  private static final String KEY = "Win back/é";

  private FakeDataExtensionApi api;
  private DataExtensionClient client;

  @BeforeEach
  void startApi() throws IOException {
    api = new FakeDataExtensionApi();
    client = createClient(null);
  }

  @AfterEach
  void stopApi() {
    api.close();
  }

  @Test
  void sendsRequestsThatMatchWsdl() throws Exception {
    Wsdl wsdl = new Wsdl();
    client.create(
        List.of(
            new DataExtensionField("Id", "Text", 254, 0, true, ""),
            new DataExtensionField("Rate", "Decimal", 38, 8, false, "")),
        "Id");
    assertThat(client.listFields())
        .extracting(
            DataExtensionField::name,
            DataExtensionField::maxLength,
            DataExtensionField::scale,
            DataExtensionField::isPrimaryKey)
        .containsExactlyInAnyOrder(tuple("Id", 254, 0, true), tuple("Rate", 38, 8, false));
    client.deleteRows(List.of(Map.of("Id", "a<&>\"b"), Map.of("Id", "c")));

    for (Call call : List.of(Call.CREATE, Call.RETRIEVE_FIELDS, Call.DELETE)) {
      String request = api.getLastSoapRequest(call);
      wsdl.validate(request);
      assertThatThrownBy(() ->
              wsdl.validate(
                  request.replaceAll("(CustomerKey|ObjectType)>(?=[^<])", "$0<Unknown/>")))
          .isInstanceOf(SAXException.class);
    }
  }

  @Test
  void acceptsExistingDataExtensionAndReportsInvalidOne() {
    List<DataExtensionField> fields =
        List.of(new DataExtensionField("Id", "Text", 254, 0, true, ""));
    api.injectFailures(Call.CREATE, Failure.RESPONSE_LOST);
    createClient(7L).create(fields, "Id");

    assertThat(api.countCalls(Call.CREATE)).isEqualTo(2);
    assertThat(api.getDataExtensions(7)).containsOnlyKeys(KEY);
    assertThat(client.listFields()).isEmpty();
    assertThatThrownBy(() -> client.create(fields, "Other")).hasMessageContaining("error 310007");
  }

  @Test
  void retriesTransientFailuresOfEveryCall() {
    FakeDataExtension dataExtension = createRows(3);
    for (Call call : EnumSet.complementOf(EnumSet.of(Call.CREATE))) {
      api.injectFailures(call, Failure.THROTTLED, Failure.TOKEN_EXPIRED, Failure.UNAVAILABLE);
    }
    api.injectFailures(Call.DELETE, Failure.ERROR_IN_HTTP_200);
    api.injectFailures(Call.UPSERT, Failure.RESPONSE_LOST);
    api.injectFailures(Call.READ_PAGE, Failure.RESPONSE_LOST);
    AtomicInteger unknownOutcomeCount = new AtomicInteger();

    assertThat(client.listFields()).hasSize(2);
    assertThat(client.deleteRows(List.of(Map.of("Id", "k0")))).isEmpty();
    String requestId =
        ((DataExtensionClient.Accepted)
                client.submitUpsert(
                    List.of("{\"Id\":\"new\"}"), unknownOutcomeCount::incrementAndGet))
            .requestId();
    assertThat(client.fetchUpsertStatus(requestId)).isEqualTo(UpsertStatus.SUCCEEDED);
    assertThat(client.fetchUpsertErrorCodes(requestId)).isEmpty();
    assertThat(client.countRows()).isEqualTo(3);
    assertThat(readRows()).hasSize(3);

    assertThat(dataExtension.listValues("Id")).containsExactly("k1", "k2", "new");
    assertThat(unknownOutcomeCount).hasValue(2);
    assertThat(api.countRemainingFailures()).isZero();
  }

  @Test
  void distinguishesCompletionFromSuccess() {
    createRows(0);
    api.getQueue().setInterimStatuses("NotFound", "Pending", "Executing");
    String requestId =
        ((DataExtensionClient.Accepted)
                client.submitUpsert(
                    List.of("{\"Id\":\"a\"}", "{\"Id\":\"b\",\"Joined\":\"never\"}"), () -> {}))
            .requestId();

    assertThat(Stream.generate(() -> client.fetchUpsertStatus(requestId)).limit(4))
        .containsExactly(
            UpsertStatus.UNKNOWN, UpsertStatus.PENDING, UpsertStatus.PENDING, UpsertStatus.FAILED);
    assertThat(client.fetchUpsertErrorCodes(requestId)).containsExactly("2");
    assertThat(client.deleteRows(List.of(Map.of("Id", "a"), Map.of("Id", "b"))))
        .containsExactly("2");
  }

  @Test
  void reportsErrorsInsideHttp200() {
    List<String> rows = List.of("{\"Id\":\"a\"}");
    assertThatThrownBy(() -> client.submitUpsert(rows, () -> {}))
        .hasMessageContaining("no data extension with the external key");
    assertThatThrownBy(this::readRows)
        .hasMessageContaining("no data extension with the external key");

    createRows(1);
    api.injectFailures(Call.UPSERT, Failure.ERROR_IN_HTTP_200);
    api.injectFailures(Call.READ_PAGE, Failure.ERROR_IN_HTTP_200);
    assertThat(client.submitUpsert(rows, () -> {}))
        .isEqualTo(new DataExtensionClient.Refused("UnexpectedError"));
    assertThatThrownBy(this::readRows).hasMessageContaining("error UnexpectedError");
  }

  @Test
  void namesMissingScopes() {
    api.injectFailures(Call.RETRIEVE_FIELDS, Failure.ACCESS_DENIED);
    api.injectFailures(Call.COUNT, Failure.ACCESS_DENIED);

    assertThatThrownBy(client::listFields).hasMessageContaining("data_extensions_read");
    assertThatThrownBy(client::countRows).hasMessageContaining("data_extensions_read");
  }

  @Test
  void followsPagesAndChecksReportedCount() {
    FakeDataExtension dataExtension = createRows(7);
    api.setPageSize(3);
    assertThat(readRows())
        .hasSize(7)
        .contains(Map.of("id", "k6", "joined", "6/23/2024 12:00:00 AM"));

    api.setCountError(1);
    assertThatThrownBy(this::readRows).hasMessageContainingAll("reported 8 rows", "but returned 7");
    api.setCountError(-1);
    assertThatThrownBy(this::readRows).hasMessageContainingAll("reported 6 rows", "but returned 7");
    api.setCountError(0);
    api.runDuringNextCall(Call.READ_PAGE, () -> dataExtension.deleteRow(Map.of("Id", "k0")));
    assertThatThrownBy(this::readRows).hasMessageContainingAll("reported 7 rows", "and then 6");
  }

  private DataExtensionClient createClient(@Nullable Long businessUnit) {
    return new DataExtensionClient(
        new SoapSettings(
            api.getUrl(),
            FakeMarketingCloud.CLIENT_ID,
            FakeMarketingCloud.CLIENT_SECRET,
            null,
            List.of(),
            ZoneOffset.ofHours(-6),
            1,
            Duration.ofMinutes(1),
            5,
            Duration.ofMillis(1)),
        businessUnit,
        KEY);
  }

  private FakeDataExtension createRows(int rowCount) {
    FakeDataExtension dataExtension =
        api.createDataExtension(KEY, Field.ofKey("Id"), Field.of("Joined", "Date"));
    IntStream.range(0, rowCount)
        .forEach(
            index -> dataExtension.upsertRow(Map.of("Id", "k" + index, "Joined", "2024-06-23")));
    return dataExtension;
  }

  private List<Map<String, String>> readRows() {
    List<Map<String, String>> rows = new ArrayList<>();
    client.readPages().forEachRemaining(rows::addAll);
    return rows;
  }
}
