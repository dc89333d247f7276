package dev.longview.service.erasure;

import org.jspecify.annotations.Nullable;

/**
 * A request for everything that the history holds about one person.
 *
 * @param user recorded in the audit log, with {@code reference}
 * @param revealsSecureColumns whether to decrypt secure columns, which are otherwise masked
 */
public record SubjectExportRequest(
    String key, String user, @Nullable String reference, boolean revealsSecureColumns) {}
