package dev.longview.server;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Converts SIGTERM and SIGINT into a stop request until it is closed. With a shutdown hook, the JVM
 * would exit with status 143, which supervisors treat as a failure. The signal classes are accessed
 * by reflection, because the compiler's warning about them can't be suppressed.
 */
public final class StopSignals implements AutoCloseable {
  private final Map<String, Object> previousHandlers = new HashMap<>();

  public StopSignals(Runnable onStop) {
    Object handler =
        Proxy.newProxyInstance(
            StopSignals.class.getClassLoader(),
            new Class<?>[] {loadSunMiscClass("SignalHandler")},
            (proxy, method, arguments) -> {
              onStop.run();
              return null;
            });
    for (String signal : List.of("TERM", "INT")) {
      previousHandlers.put(signal, installHandler(signal, handler));
    }
  }

  private static Object installHandler(String name, Object handler) {
    try {
      Class<?> signal = loadSunMiscClass("Signal");
      Method handleMethod = signal.getMethod("handle", signal, loadSunMiscClass("SignalHandler"));
      return handleMethod.invoke(
          null, signal.getConstructor(String.class).newInstance(name), handler);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Can't handle SIG" + name, e);
    }
  }

  private static Class<?> loadSunMiscClass(String name) {
    try {
      return Class.forName("sun.misc." + name);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("This Java lacks the module jdk.unsupported", e);
    }
  }

  @Override
  public void close() {
    previousHandlers.forEach(StopSignals::installHandler);
  }
}
