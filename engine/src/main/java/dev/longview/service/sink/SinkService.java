package dev.longview.service.sink;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.DerivedTableSettings;
import dev.longview.config.Settings;
import dev.longview.connect.ConnectApi;
import dev.longview.connect.Connector;
import dev.longview.connect.LocalWorker;
import dev.longview.connect.PostgresSink;
import dev.longview.embedded.broker.ClientConfig;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Connects other processes to a history: Kafka Connect sinks, and clients of the embedded broker.
 * Only {@link #listSinks} and {@link #removeSink} open the history, so the other operations work
 * while a service has locked it.
 */
public final class SinkService {
  private final HistoryRuntime runtime;
  private final ConnectionSettingsResolver connectionSettings;

  public SinkService(HistoryRuntime runtime) {
    this.runtime = runtime;
    connectionSettings = new ConnectionSettingsResolver(runtime);
  }

  /**
   * Returns the name and configuration of a sink. The configuration contains no secret: a note
   * lists the variables that the worker's environment must set.
   *
   * @throws InvalidInputException if the table is unknown
   */
  public OperationResult<Connector> describeSink(SinkRequest request) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          TableDefinition table = getTable(request.tableName());
          ConnectorFactory factory =
              createConnectorFactory(request.target(), request.registryUrl());
          Set<String> variables = new TreeSet<>(factory.getRegistrySecrets().keySet());
          variables.add(PostgresSink.PASSWORD_VARIABLE);
          result.addNotice(
              Notice.note(
                  "The worker's environment must set " + String.join(", ", variables) + "."));
          return factory.createConnector(table);
        });
  }

  /**
   * Creates or updates a sink on the worker at {@code workerUrl}, and waits until it runs.
   *
   * @param login {@code USER:PASSWORD} for the worker's API; null for the login that {@link
   *     #startWorker} stored, if there is one
   * @throws InvalidInputException if the table is unknown, or the target has no URL
   */
  public OperationResult<Connector> registerSink(
      SinkRequest request, URI workerUrl, @Nullable String login) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          TableDefinition table = getTable(request.tableName());
          if (request.target().url() == null) {
            throw new InvalidInputException("--register needs --database.");
          }
          Connector connector =
              createConnectorFactory(request.target(), request.registryUrl())
                  .createConnector(table);
          ConnectApi api = createConnectApi(workerUrl, login);
          api.putConnector(connector);
          api.awaitRunning(connector.name());
          runtime.getDataDirectory().createIfMissing();
          new SinkRegistration(connector.name(), WorkerLogin.normalizeHost(workerUrl), null)
              .store(runtime.getDataDirectory().getRoot());
          result.addNotice(Notice.note("Sink " + connector.name() + " is running."));
          return connector;
        });
  }

  /**
   * Starts a local worker, and waits until its sinks run. The caller must close the result's value.
   *
   * @throws InvalidInputException if a table is unknown, or the history is embedded and its service
   *     is not running
   */
  public OperationResult<SinkWorker> startWorker(WorkerRequest request, String databasePassword) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          List<TableDefinition> tables = selectTables(request);
          ConnectorFactory factory = createConnectorFactory(request.target(), null);
          List<Connector> connectors = tables.stream().map(factory::createConnector).toList();
          Map<String, String> secrets = new HashMap<>(factory.getRegistrySecrets());
          secrets.put(PostgresSink.PASSWORD_VARIABLE, databasePassword);
          Map<String, String> kafkaProperties = connectionSettings.resolveKafkaSettings();
          runtime.getDataDirectory().createIfMissing();
          SinkWorker worker =
              SinkWorker.startSinks(
                  LocalWorker.start(
                      request.installationDirectory(), request.port(), kafkaProperties, secrets),
                  connectors,
                  runtime.getDataDirectory().getRoot());
          result.addNotice(
              Notice.note(
                  "Kafka Connect is running at %s, with %d of %d tables' sinks."
                      .formatted(
                          worker.getUrl(),
                          tables.size(),
                          runtime.getConfiguredSettings().tables().size()
                              + runtime.getConfiguredSettings().derivedTables().size())));
          return worker;
        });
  }

  /**
   * Returns the addresses and credentials of the embedded broker and registry. They give full
   * access to the history.
   *
   * @throws InvalidInputException if the history is on a cluster, or its broker has never run
   */
  public OperationResult<ClientConfig> getClientConfig() {
    return Operations.run(
        runtime,
        Requirement.NONE,
        _ -> {
          if (!runtime.getConfiguredSettings().kafka().isEmbedded()) {
            throw new InvalidInputException(
                "client-config is for the embedded broker, but kafka.bootstrap.servers names a cluster."
                    + " Get a client's credentials from that cluster's administrator.");
          }
          return connectionSettings.loadClientConfig();
        });
  }

  /** Lists the sinks, with their lag and last failure. */
  public OperationResult<List<SinkStatus>> listSinks() {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        _ -> {
          runtime.getKafkaRuntimeWithoutApplyingSettings();
          return new SinkMonitor(runtime).listSinks();
        });
  }

  /**
   * Deletes the offsets and the registration of a stopped sink, and returns its last status. If it
   * is started again, it copies the whole table.
   *
   * @throws InvalidInputException if there is no such sink, or it is consuming
   */
  public OperationResult<SinkStatus> removeSink(String name) {
    return Operations.run(
        runtime,
        Requirement.CREATED,
        result -> {
          KafkaClients clients = runtime.getKafkaRuntimeWithoutApplyingSettings().getKafkaClients();
          SinkStatus sink =
              new SinkMonitor(runtime)
                  .listSinks().stream()
                      .filter(status -> status.name().equals(name))
                      .findAny()
                      .orElseThrow(() ->
                          new InvalidInputException(
                              "There is no sink " + name + ". `longview sinks` lists them."));
          if (clients.hasMembers(name)) {
            throw new InvalidInputException("Sink " + name + " is running. Stop it first.");
          }
          clients.deleteGroup(name);
          Path dataDirectory = runtime.getDataDirectory().getRoot();
          Optional.ofNullable(SinkRegistration.readAll(dataDirectory).get(name))
              .ifPresent(registration -> registration.delete(dataDirectory));
          result.addNotice(Notice.note("Removed sink " + name + ". Its database keeps its rows."));
          return sink;
        });
  }

  private TableDefinition getTable(String name) {
    Settings settings = runtime.getConfiguredSettings();
    return settings
        .findDerivedTable(name)
        .map(SinkService::toDefinition)
        .orElseGet(() -> settings.getTable(name).definition());
  }

  /** A derived table's columns are only in the history. Its sink takes them from the records. */
  private static TableDefinition toDefinition(DerivedTableSettings table) {
    return TableDefinition.ofDerived(table.name(), List.of(), List.of(), null);
  }

  private List<TableDefinition> selectTables(WorkerRequest request) {
    if (request.tableNames().isEmpty() && request.target().url() != null) {
      Settings settings = runtime.getConfiguredSettings();
      return Stream.concat(
              settings.listDefinitions().stream(),
              settings.derivedTables().stream().map(SinkService::toDefinition))
          .toList();
    }
    return request.tableNames().stream().map(this::getTable).distinct().toList();
  }

  private ConnectorFactory createConnectorFactory(SinkTarget target, @Nullable URI registryUrl) {
    RegistrySettings registry = connectionSettings.resolveRegistrySettings();
    return new ConnectorFactory(
        new Topics(runtime.getConfiguredSettings().kafka().prefix()),
        registryUrl == null
            ? registry
            : new RegistrySettings(
                registryUrl, registry.credentials(), registry.trustStore(), registry.keyStore()),
        target);
  }

  private ConnectApi createConnectApi(URI url, @Nullable String login) {
    if (login != null) {
      return new ConnectApi(url, login);
    }
    URI normalizedUrl = WorkerLogin.normalizeHost(url);
    return WorkerLogin.find(runtime.getDataDirectory().getRoot(), normalizedUrl)
        .map(storedLogin -> new ConnectApi(normalizedUrl, storedLogin))
        .orElseGet(() -> new ConnectApi(url, null));
  }
}
