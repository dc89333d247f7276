package dev.longview.server.page;

import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Runs the tests of every screen on one {@link PageFixture}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("slow")
class PageTest {
  private PageFixture fixture;

  @BeforeAll
  void startFixture(@TempDir Path directory) {
    fixture = new PageFixture(directory);
  }

  @AfterAll
  void stopFixture() {
    // It is null if Chromium is missing.
    if (fixture != null) {
      fixture.close();
    }
  }

  @Nested
  class Session extends SessionScreenTests {
    Session() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Layout extends LayoutScreenTests {
    Layout() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Coverage extends CoverageScreenTests {
    Coverage() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Upload extends UploadScreenTests {
    Upload() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Loads extends LoadsScreenTests {
    Loads() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Inactive extends InactiveScreenTests {
    Inactive() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Person extends PersonScreenTests {
    Person() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Sends extends SendsScreenTests {
    Sends() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Trends extends TrendsScreenTests {
    Trends() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Sql extends SqlScreenTests {
    Sql() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Deliveries extends DeliveriesScreenTests {
    Deliveries() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Versions extends VersionsScreenTests {
    Versions() {
      super(PageTest.this.fixture);
    }
  }

  @Nested
  class Retention extends RetentionScreenTests {
    Retention() {
      super(PageTest.this.fixture);
    }
  }
}
