package dev.longview.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RouteExecutorTest {
  @Test
  void marksTruncatedMessagesAndKeepsFirst() throws IOException {
    String header = RouteExecutor.encodeHeader("first\n" + "é\n".repeat(5000));

    assertThat(header).hasSizeLessThanOrEqualTo(4000).isASCII();
    assertThat(Json.read(header, String.class))
        .startsWith("first\n")
        .endsWith("\nFurther messages were omitted.");
  }
}
