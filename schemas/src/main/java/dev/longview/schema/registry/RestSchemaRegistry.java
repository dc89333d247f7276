package dev.longview.schema.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.http.JsonHttpClient.Response;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** A client of the Confluent Schema Registry's REST API. */
public final class RestSchemaRegistry implements SchemaRegistry {
  private static final String IDS_PATH = "/schemas/ids/";
  private static final String GUIDS_PATH = "/schemas/guids/";

  /**
   * How long a failed lookup is reused, so that a stream of records with an unusable schema does
   * not cause one request each. It is short, because the schema or the permission may yet be added.
   */
  private static final Duration FAILURE_TTL = Duration.ofSeconds(1);

  private static final Pattern CONTEXT_PREFIX = Pattern.compile(":\\.[^:]+:");

  private final RegistryHttp http;
  private final Duration failureTtl;
  private final Map<Registration, Integer> idsByRegistration = new ConcurrentHashMap<>();
  private final Map<Integer, Schema> schemasById = new ConcurrentHashMap<>();
  private final Map<String, WriterSchema> writerSchemasByPath = new ConcurrentHashMap<>();
  private final Map<String, FailedLookup> failuresByPath = new ConcurrentHashMap<>();

  private record Registration(String subject, String schema) {}

  private record FailedLookup(String message, long expiryNanos) {}

  public RestSchemaRegistry(RegistrySettings settings) {
    this(settings, Duration.ofMillis(200));
  }

  public RestSchemaRegistry(RegistrySettings settings, Duration initialBackoff) {
    this(settings, initialBackoff, FAILURE_TTL);
  }

  RestSchemaRegistry(RegistrySettings settings, Duration initialBackoff, Duration failureTtl) {
    http = new RegistryHttp(settings, initialBackoff);
    this.failureTtl = failureTtl;
  }

  @Override
  public int register(String subject, Schema schema) {
    return idsByRegistration.computeIfAbsent(
        new Registration(subject, schema.toString()), this::findOrRegister);
  }

  @Override
  public Schema getSchema(int id) {
    return schemasById.computeIfAbsent(id, _ -> fetchAvroSchema(IDS_PATH + id, "schema " + id));
  }

  @Override
  public WriterSchema getWriterSchema(SchemaId id, String subject, String probeSubject) {
    String path =
        switch (id) {
          case SchemaId.Numeric _ -> IDS_PATH + id + "?subject=" + encodePathSegment(subject);
          case SchemaId.Guid _ -> GUIDS_PATH + id;
        };
    long nowNanos = System.nanoTime();
    failuresByPath.values().removeIf(failure -> nowNanos - failure.expiryNanos() >= 0);
    FailedLookup failure = failuresByPath.get(path);
    if (failure != null) {
      throw new UnknownSchemaException(failure.message());
    }
    try {
      return writerSchemasByPath.computeIfAbsent(
          path, _ -> new SchemaFetch("schema " + id, probeSubject).fetchSchema(path, subject));
    } catch (UnknownSchemaException e) {
      failuresByPath.put(
          path,
          new FailedLookup(
              String.valueOf(e.getMessage()), System.nanoTime() + failureTtl.toNanos()));
      throw e;
    }
  }

  @Override
  public Schema getLatestSchema(String subject) {
    return fetchAvroSchema(buildVersionPath(subject, "latest"), "subject " + subject);
  }

  // The lookup comes first so that a client without write permission can use pre-registered
  // schemas.
  private int findOrRegister(Registration registration) {
    String subject = encodePathSegment(registration.subject());
    Map<String, String> body = Map.of("schema", registration.schema());
    Response response = http.send("POST", "/subjects/" + subject, body);
    if (RegistryHttp.isNotFound(response)) {
      // Some registries accept a subject's configuration only after the subject has a version.
      boolean configured = trySetCompatibility(subject);
      response = http.send("POST", "/subjects/" + subject + "/versions", body);
      if (response.status() == 409) {
        throw new IncompatibleSchemaException(
            registration.subject(), RegistryHttp.getMessage(response));
      }
      if (response.isSuccess() && !configured) {
        trySetCompatibility(subject);
      }
    }
    JsonNode id = http.expectOk(response).path("id");
    if (!id.isInt()) {
      throw http.createException("returned no schema id. Check its URL.");
    }
    return id.intValue();
  }

  private boolean trySetCompatibility(String subject) {
    Map<String, String> level = Map.of("compatibility", Compatibility.BACKWARD_TRANSITIVE.name());
    Response response = http.send("PUT", "/config/" + subject, level);
    if (RegistryHttp.isNotFound(response)) {
      return false;
    }
    http.expectOk(response);
    return true;
  }

  private Schema fetchAvroSchema(String path, String description) {
    if (new SchemaFetch(description, null).fetchSchema(path, "")
        instanceof WriterSchema.AvroSchema(Schema schema)) {
      return schema;
    }
    throw new UnknownSchemaException("The registry's " + description + " is JSON, not Avro.");
  }

  /** Fetches one schema, and the Avro schemas that it references. */
  private final class SchemaFetch {
    private final Schema.Parser avroParser = WriterSchema.createAvroParser();
    private final Set<String> referencePaths = new HashSet<>();
    private final String description;
    private final @Nullable String probeSubject;

    /** If {@code probeSubject} is null, every denial is a {@link RegistryException}. */
    SchemaFetch(String description, @Nullable String probeSubject) {
      this.description = description;
      this.probeSubject = probeSubject;
    }

    /** References are parsed first, once each, so that their names are defined. */
    WriterSchema fetchSchema(String path, String requestedSubject) {
      JsonNode body = fetchBody(path);
      String type = body.path("schemaType").asText(WriterSchema.AVRO_TYPE);
      if (type.equals(WriterSchema.AVRO_TYPE)) {
        String parentSubject = body.path("subject").asText(requestedSubject);
        for (JsonNode reference : body.path("references")) {
          String subject = qualifySubject(reference.path("subject").asText(), parentSubject);
          String referencePath =
              buildVersionPath(subject, reference.path("version").asText()) + "?deleted=true";
          if (referencePaths.add(referencePath)) {
            fetchSchema(referencePath, subject);
          }
        }
      }
      try {
        return WriterSchema.parse(type, body.path("schema").textValue(), avroParser);
      } catch (IllegalArgumentException e) {
        throw new UnknownSchemaException(
            "The registry's " + description + " " + e.getMessage() + ".");
      }
    }

    private JsonNode fetchBody(String path) {
      Response response = http.get(path);
      String target = referencePaths.isEmpty() ? description : "reference of " + description;
      if (RegistryHttp.isNotFound(response)
          || (path.startsWith(GUIDS_PATH) && isEndpointUnsupported(response))) {
        throw new UnknownSchemaException("The registry has no " + target + ".");
      }
      if (response.status() == 403 && canReadProbeSubject()) {
        // The credentials may have become valid between the two requests.
        response = http.get(path);
        if (response.status() == 403) {
          throw new UnknownSchemaException(
              "The registry denies access to %s. Grant Longview read access to its subject."
                  .formatted(target));
        }
      }
      JsonNode body = http.expectOk(response);
      if (!body.path("schema").isTextual()) {
        throw http.createException("returned no schema. Check its URL.");
      }
      return body;
    }

    private boolean canReadProbeSubject() {
      return probeSubject != null && http.get(buildVersionPath(probeSubject, "latest")).isSuccess();
    }
  }

  /** Returns {@code subject} in the context of {@code parentSubject}, unless it names its own. */
  private static String qualifySubject(String subject, String parentSubject) {
    Matcher parentContext = CONTEXT_PREFIX.matcher(parentSubject);
    return parentContext.lookingAt() && !CONTEXT_PREFIX.matcher(subject).lookingAt()
        ? parentContext.group() + subject
        : subject;
  }

  /**
   * Apicurio has no GUID endpoint. Probing an endpoint that every registry has distinguishes that
   * case from a wrong base URL.
   */
  private boolean isEndpointUnsupported(Response response) {
    return response.status() == 404
        && RegistryHttp.isNotFound(http.get(IDS_PATH + Integer.MAX_VALUE));
  }

  private static String buildVersionPath(String subject, String version) {
    return "/subjects/" + encodePathSegment(subject) + "/versions/" + encodePathSegment(version);
  }

  private static String encodePathSegment(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }
}
