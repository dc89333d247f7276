package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.service.OperationResult;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One operation of the HTTP API. No parameter names a path, so no token reaches the server's files.
 *
 * @param path relative to {@code /api/}; each {@code {name}} in it must be among {@code parameters}
 * @param responseType the record that a JSON response holds; null if it is an array of rows
 */
public record Route(
    HandlerType method,
    String path,
    Role role,
    String summary,
    List<Parameter<?>> parameters,
    @Nullable Body body,
    @Nullable Class<?> responseType,
    Handler handler) {

  /** Calls a service, and writes the value of its result to {@link ApiCall#getOutput}. */
  public interface Handler {
    OperationResult<?> handle(ApiCall call) throws IOException;
  }

  /** The request body that a route expects. */
  public record Body(String contentType, String description) {}

  static Builder get(String path, String summary) {
    return new Builder(HandlerType.GET, path, Role.READ, summary);
  }

  static Builder post(String path, Role role, String summary) {
    return new Builder(HandlerType.POST, path, role, summary);
  }

  static Builder delete(String path, String summary) {
    return new Builder(HandlerType.DELETE, path, Role.WRITE, summary);
  }

  public boolean isPathParameter(Parameter<?> parameter) {
    return path.contains("{" + parameter.name() + "}");
  }

  static final class Builder {
    private final HandlerType method;
    private final String path;
    private final Role role;
    private final String summary;
    private final List<Parameter<?>> parameters = new ArrayList<>();
    private @Nullable Body body;
    private @Nullable Class<?> responseType;

    private Builder(HandlerType method, String path, Role role, String summary) {
      this.method = method;
      this.path = path;
      this.role = role;
      this.summary = summary;
    }

    Builder parameters(Parameter<?>... added) {
      parameters.addAll(List.of(added));
      return this;
    }

    /**
     * For {@link ApiCall#readTextBody}. Keys and queries go in the body, which proxies don't log.
     */
    Builder textBody(String description) {
      body = new Body("text/plain", description);
      return this;
    }

    /** For {@link ApiCall#saveBody}. */
    Builder fileBody(String description) {
      body = new Body("application/octet-stream", description);
      return this;
    }

    /** For {@link ApiCall#saveFiles}. */
    Builder multipartBody(String description) {
      body = new Body("multipart/form-data", description);
      return this;
    }

    Builder responseType(Class<?> type) {
      responseType = type;
      return this;
    }

    Route handler(Handler handler) {
      parameters.addAll(List.of(ApiCall.FORMAT, ApiCall.EXACT, ApiCall.LIMIT, ApiCall.ENVELOPE));
      return new Route(
          method, path, role, summary, List.copyOf(parameters), body, responseType, handler);
    }
  }
}
