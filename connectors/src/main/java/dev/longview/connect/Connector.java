package dev.longview.connect;

import java.util.Map;

/** A connector definition in the format of Connect's REST API. */
public record Connector(String name, Map<String, String> config) {}
