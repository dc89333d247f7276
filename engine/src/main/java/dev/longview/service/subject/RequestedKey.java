package dev.longview.service.subject;

import dev.longview.streams.policy.SubjectNames;
import java.util.List;

/**
 * One key of a request, and how it was interpreted.
 *
 * @param text as given, without surrounding white space
 * @param kind {@code KEY}, or the kind of address as which it was looked up
 * @param subscriberKeys the normalized keys to which it led
 */
public record RequestedKey(String text, SubjectNames.Kind kind, List<String> subscriberKeys) {}
