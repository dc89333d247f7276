package dev.longview.engine;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.service.admin.AdminService;
import dev.longview.service.backup.BackupService;
import dev.longview.service.correction.CorrectionService;
import dev.longview.service.coverage.CoverageService;
import dev.longview.service.dataview.DataViewService;
import dev.longview.service.derived.DerivedTableService;
import dev.longview.service.destination.DeliveryService;
import dev.longview.service.erasure.ErasureService;
import dev.longview.service.ingest.file.FileLoadService;
import dev.longview.service.ingest.soap.PullService;
import dev.longview.service.query.QueryService;
import dev.longview.service.repair.RepairService;
import dev.longview.service.retention.RetentionService;
import dev.longview.service.sink.SinkService;
import dev.longview.service.status.StatusService;
import dev.longview.service.verify.VerificationService;
import dev.longview.service.version.VersionService;
import java.nio.file.Path;
import java.text.DecimalFormatSymbols;
import java.time.InstantSource;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One history, for programs that embed Longview. The command line and the HTTP API call the same
 * services.
 *
 * <p>Kafka and the read model start at the first operation that needs them. An operation returns an
 * {@link dev.longview.service.OperationResult}, which carries its warnings, or throws a {@link
 * dev.longview.common.errors.LongviewException}. Thread-safe.
 */
public final class Longview implements AutoCloseable {
  private final HistoryRuntime runtime;

  /** Wraps a runtime that the caller has created. Embedding programs use {@link #builder}. */
  public Longview(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  public static Builder builder() {
    return new Builder();
  }

  public FileLoadService getFileLoadService() {
    return new FileLoadService(runtime);
  }

  public PullService getPullService() {
    return new PullService(runtime);
  }

  public CorrectionService getCorrectionService() {
    return new CorrectionService(runtime);
  }

  public QueryService getQueryService() {
    return new QueryService(runtime);
  }

  public DerivedTableService getDerivedTableService() {
    return new DerivedTableService(runtime);
  }

  public VersionService getVersionService() {
    return new VersionService(runtime);
  }

  public DeliveryService getDeliveryService() {
    return new DeliveryService(runtime);
  }

  public StatusService getStatusService() {
    return new StatusService(runtime);
  }

  public CoverageService getCoverageService() {
    return new CoverageService(runtime);
  }

  public RetentionService getRetentionService() {
    return new RetentionService(runtime);
  }

  public ErasureService getErasureService() {
    return new ErasureService(runtime);
  }

  public BackupService getBackupService() {
    return new BackupService(runtime);
  }

  public VerificationService getVerificationService() {
    return new VerificationService(runtime);
  }

  public RepairService getRepairService() {
    return new RepairService(runtime);
  }

  public AdminService getAdminService() {
    return new AdminService(runtime);
  }

  public DataViewService getDataViewService() {
    return new DataViewService(runtime);
  }

  public SinkService getSinkService() {
    return new SinkService(runtime);
  }

  /** Stops Kafka, closes the read model and unlocks the data directory. */
  @Override
  public void close() {
    runtime.close();
  }

  /** The options of a {@link Longview}. */
  public static final class Builder {
    private Path dataDirectory = Path.of("longview-data");
    private @Nullable Path configFile;
    private Map<String, String> environment = System.getenv();
    private InstantSource clock = InstantSource.system();
    private Consumer<String> messageListener = LoggerFactory.getLogger(Longview.class)::info;

    private Builder() {}

    /** The equivalent of {@code --data}. Default: {@code ./longview-data}. */
    public Builder dataDirectory(Path dataDirectory) {
      this.dataDirectory = dataDirectory;
      return this;
    }

    /** The equivalent of {@code --config}. Default: the stored settings and the defaults. */
    public Builder configFile(Path configFile) {
      this.configFile = configFile;
      return this;
    }

    /** The values of {@code ${NAME}} in the configuration. Default: the process's environment. */
    public Builder environment(Map<String, String> environment) {
      this.environment = Map.copyOf(environment);
      return this;
    }

    public Builder clock(InstantSource clock) {
      this.clock = clock;
      return this;
    }

    /** Receives messages about waits, such as for a lock. Default: the log. */
    public Builder messageListener(Consumer<String> messageListener) {
      this.messageListener = messageListener;
      return this;
    }

    /**
     * Reads the configuration. It creates no file and starts nothing.
     *
     * @throws InvalidInputException if the configuration is invalid, or the default locale has its
     *     own digits
     */
    public Longview build() {
      // Integers are formatted into SQL and topic names with the default locale.
      if (DecimalFormatSymbols.getInstance().getZeroDigit() != '0') {
        throw new InvalidInputException(
            "The default locale %s has digits other than 0 to 9. Call Locale.setDefault(Locale.Category.FORMAT, Locale.ROOT) first."
                .formatted(Locale.getDefault(Locale.Category.FORMAT)));
      }
      RuntimeSettings settings =
          configFile == null
              ? RuntimeSettings.defaults()
              : RuntimeSettings.read(configFile, environment);
      return new Longview(
          new HistoryRuntime(
              dataDirectory.toAbsolutePath().normalize(), settings, clock, messageListener));
    }
  }
}
