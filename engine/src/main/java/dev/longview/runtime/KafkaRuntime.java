package dev.longview.runtime;

import dev.longview.config.KafkaSettings;
import dev.longview.config.Settings;
import dev.longview.embedded.Credentials;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.internal.KafkaVersion;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.indexer.ReadModelIndexer;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.DamagedHistoryException;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.StreamsSettings;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.ErasureMigration;
import java.net.URI;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Owns the Kafka-side components: the embedded broker or the connection to the user's cluster, the
 * metadata store and the read model indexer. Starting it changes no topic, table or policy of an
 * existing history; only {@link #applySettings} does. Thread-safe.
 */
public final class KafkaRuntime implements AutoCloseable {

  private final Settings settings;
  private final StoredSettings storedSettings;
  private final DataDirectory dataDirectory;
  private final InstantSource clock;
  private final int threadCount;
  private final Closer closer;
  private final KafkaClients kafkaClients;
  private final KafkaMetadataStore metadataStore;
  private final DamageGuard damageGuard;
  private final TopicSetup topicSetup;
  private final HistoryManifest manifest;
  private final SchemaRegistry registry;
  private final ReadModelIndexer indexer;
  private final WriterLock writerLock;
  private @Nullable TopologyClient topologyClient;
  private @Nullable RegistryEndpoint registryEndpoint;
  private boolean settingsApplied;

  /** The access that a process needs from Kafka. */
  enum Purpose {
    READ,
    WRITE,
    SERVE
  }

  static KafkaRuntime start(
      StoredSettings storedSettings,
      DataDirectory dataDirectory,
      ReadModel readModel,
      InstantSource clock,
      DamageGuard damageGuard,
      Purpose purpose) {
    KafkaVersion.checkTested();
    Closer closer = new Closer();
    try {
      return new KafkaRuntime(
          storedSettings, dataDirectory, readModel, clock, damageGuard, purpose, closer);
    } catch (RuntimeException e) {
      closer.close();
      throw e;
    }
  }

  private KafkaRuntime(
      StoredSettings storedSettings,
      DataDirectory dataDirectory,
      ReadModel readModel,
      InstantSource clock,
      DamageGuard damageGuard,
      Purpose purpose,
      Closer closer) {
    threadCount = StreamsSettings.computeThreadCount(purpose == Purpose.SERVE);
    this.storedSettings = storedSettings;
    settings = storedSettings.resolve().core();
    this.dataDirectory = dataDirectory;
    this.clock = clock;
    this.damageGuard = damageGuard;
    this.closer = closer;
    KafkaSettings kafka = settings.kafka();
    boolean hasHistory = HistoryManifest.of(readModel.getMetadataStore()).isPresent();
    kafkaClients =
        closer.add(new KafkaClients(prepareClientSettings(hasHistory), new Topics(kafka.prefix())));
    topicSetup = new TopicSetup(kafkaClients, kafka, settings.storageRetention());
    Set<String> existingTopics = topicSetup.listExistingTopics();
    boolean mayCreate = kafka.isEmbedded() || purpose != Purpose.READ;
    StartupChecks checks = new StartupChecks(kafkaClients, readModel, dataDirectory, damageGuard);
    if (!existingTopics.contains(kafkaClients.getTopics().getMetadataTopic())) {
      checks.checkMayCreateHistory(mayCreate);
      topicSetup.ensureMetadataTopic();
    }
    if (kafka.isEmbedded()) {
      KafkaMetadataStore.abortInterruptedWrite(kafkaClients);
    }
    metadataStore =
        closer.add(
            new KafkaMetadataStore(kafkaClients, dataDirectory.getRoot().resolve("erasure-cache")));
    writerLock = new WriterLock(kafkaClients, metadataStore, kafka.isEmbedded());
    manifest = loadOrCreateManifest(checks, mayCreate);
    checks.checkNoDataLoss(metadataStore, topicSetup, existingTopics);
    storedSettings.verify(metadataStore);

    if (settings.registry().isPresent()) {
      registry = new RestSchemaRegistry(settings.registry().get());
    } else {
      registry = new LocalSchemaRegistry(createRegistryStorage(metadataStore));
      // Allocate the port now, so that `client-config` and `sink` work before the first `run`.
      dataDirectory.allocatePort("registry");
    }

    indexer =
        closer.add(
            new ReadModelIndexer(
                readModel,
                kafkaClients,
                registry,
                settings.storageRetention(),
                damageGuard::recordDamage));
    if (kafka.isEmbedded()) {
      WriterLock.markInterruptedOperations(metadataStore);
    }
    if (mayCreate && metadataStore.getJsonById(MetadataTypes.TABLE.name()).isEmpty()) {
      applySettings();
    }
  }

  /**
   * Updates the format version, topics, tables and retention to match this release and its
   * settings.
   */
  synchronized void applySettings() {
    if (settingsApplied) {
      return;
    }
    topicSetup.ensureMetadataTopic();
    upgradeFormat();
    List<Catalog.Change> changes = Catalog.listConfiguredChanges(metadataStore, settings);
    getTableDefiner().applyChanges(changes);
    if (!changes.isEmpty() && topologyClient != null) {
      topologyClient.getStreams().restartIfStarted();
    }
    reconcileRetention();
    settingsApplied = true;
  }

  private void upgradeFormat() {
    HistoryManifest.of(metadataStore)
        .filter(stored -> stored.format() < HistoryManifest.FORMAT)
        .ifPresent(stored ->
            metadataStore.put(
                MetadataTypes.MANIFEST, HistoryManifest.ID, stored.withCurrentFormat()));
    ErasureMigration.migrate(metadataStore);
  }

  public KafkaClients getKafkaClients() {
    return kafkaClients;
  }

  public KafkaMetadataStore getMetadataStore() {
    return metadataStore;
  }

  public SchemaRegistry getRegistry() {
    return registry;
  }

  /** Opens the embedded registry to other processes, once, and returns the registry's URL. */
  public synchronized URI serveRegistry() {
    if (registryEndpoint == null && registry instanceof LocalSchemaRegistry localRegistry) {
      Credentials credentials = Credentials.loadOrCreate(dataDirectory.getRoot());
      registryEndpoint =
          closer.add(
              RegistryEndpoint.startAuthenticated(
                  localRegistry, dataDirectory.allocatePort("registry"), credentials));
    }
    return registryEndpoint == null
        ? settings.registry().orElseThrow().url()
        : registryEndpoint.getUrl();
  }

  public int getPartitionCount() {
    return manifest.partitions();
  }

  public ReadModelIndexer getIndexer() {
    return indexer;
  }

  public WriterLock getWriterLock() {
    return writerLock;
  }

  /**
   * Returns the topology's client, and creates it on first use. The topology runs in this process
   * when needed, unless another process runs it.
   */
  public synchronized TopologyClient getTopologyClient() {
    if (topologyClient == null) {
      if (!settingsApplied) {
        upgradeFormat();
        topicSetup.createMissingTopics(
            metadataStore.getAll(MetadataTypes.TABLE).stream().map(StoredTable::toTopics).toList(),
            getPartitionCount());
      }
      topologyClient =
          closer.add(
              new TopologyClient(
                  kafkaClients,
                  metadataStore,
                  registry,
                  settings,
                  dataDirectory,
                  clock,
                  threadCount));
    }
    return topologyClient;
  }

  /**
   * Runs {@code work}, which plans a load from the stored rows, with the writer lock held. First
   * waits until the topology has processed any batches that an interrupted load left in the keyed
   * topic.
   */
  public <T> T runAfterBacklog(Supplier<T> work) {
    try (var _ = writerLock.acquire()) {
      getTopologyClient().sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
      return work.get();
    }
  }

  /** Rebuilds the state from the history topics, and waits until the topology has restored it. */
  public void rebuildState() {
    metadataStore.remove(MetadataTypes.CHANGELOG_IDENTITY, List.of(ChangelogIdentity.ID));
    getTopologyClient().getStreams().ensureState();
    getTopologyClient().sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
  }

  public TableDefiner getTableDefiner() {
    return new TableDefiner(this, topicSetup);
  }

  /**
   * Applies the configured history settings and retention. Called at every start and before every
   * load, since a service runs for longer than a day.
   */
  public void reconcileRetention() {
    storedSettings.persistConfigured(metadataStore, clock.instant());
    RetentionReconciler.applySafeChanges(metadataStore, settings, kafkaClients, clock.instant());
  }

  private Map<String, String> prepareClientSettings(boolean hasHistory) {
    if (!settings.kafka().isEmbedded()) {
      return settings.kafka().clientProperties();
    }
    EmbeddedBroker.installHaltHandler(() ->
        dataDirectory.isNearlyFull()
            ? dataDirectory.formatDiskFullMessage()
            : "The usual cause is a disk that was full or is failing. Check the disk of %s, then run `longview verify`."
                .formatted(dataDirectory.getKafkaDirectory()));
    if (hasHistory) {
      damageGuard.checkLogDirectoryExists();
    }
    damageGuard.setBrokerRunning(true);
    closer.<AutoCloseable>add(() -> damageGuard.setBrokerRunning(false));
    int port = dataDirectory.allocatePort("kafka");
    try {
      EmbeddedBroker broker =
          closer.add(
              EmbeddedBroker.startAuthenticated(
                  dataDirectory.getKafkaDirectory(), port, dataDirectory.getRoot()));
      return broker.getClientSettings();
    } catch (RuntimeException e) {
      // Don't record the damage, so that a transient failure needs no repair.
      throw dataDirectory.isNearlyFull() || !hasHistory
          ? e
          : new DamagedHistoryException(e.getMessage() + " Try once more first.");
    }
  }

  private HistoryManifest loadOrCreateManifest(StartupChecks checks, boolean mayCreate) {
    Optional<HistoryManifest> storedManifest = HistoryManifest.of(metadataStore);
    storedManifest.ifPresent(checks::checkSameHistory);
    if (storedManifest.isEmpty()) {
      checks.checkMayCreateHistory(mayCreate);
      // Two instances may be starting concurrently on a new cluster.
      writerLock.callWithLock(() -> {
        if (HistoryManifest.of(metadataStore).isEmpty()) {
          HistoryManifest created =
              HistoryManifest.create(settings.kafka().partitionCount(), clock.instant());
          metadataStore.put(MetadataTypes.MANIFEST, HistoryManifest.ID, created);
        }
        return metadataStore;
      });
    }
    return HistoryManifest.of(metadataStore).orElseThrow();
  }

  private static LocalSchemaRegistry.Storage createRegistryStorage(
      KafkaMetadataStore metadataStore) {
    return new LocalSchemaRegistry.Storage() {
      @Override
      public Map<String, String> load() {
        return metadataStore.getAllById(MetadataTypes.REGISTRY);
      }

      @Override
      public void put(String key, String value) {
        metadataStore.put(MetadataTypes.REGISTRY, key, value);
      }
    };
  }

  /**
   * Stops the topology, and waits until the read model has indexed all of its output.
   *
   * @return false, without waiting, if the topology has failed. It may have left a transaction
   *     open, which the broker cannot abort while its disk is full, and which the indexer cannot
   *     pass.
   */
  synchronized boolean stopTopologyAndCatchUp() {
    if (topologyClient != null) {
      topologyClient.close();
      if (topologyClient.getStreams().hasFailed()) {
        return false;
      }
    }
    indexer.catchUp();
    return true;
  }

  @Override
  public void close() {
    closer.close();
  }
}
