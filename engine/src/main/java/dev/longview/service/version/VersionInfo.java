package dev.longview.service.version;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A retained version.
 *
 * @param offset the number of newer retained versions
 * @param createdAt truncated to milliseconds, the precision of {@link VersionSelector.AsOf}
 * @param loadId the id of the write operation that committed it
 * @param command that operation's command; null if the operation is not recorded
 * @param pins the names of the pins at this version
 * @param cursors the names of the cursors at this version
 */
public record VersionInfo(
    long number,
    int offset,
    Instant createdAt,
    long loadId,
    @Nullable String command,
    List<String> pins,
    List<String> cursors) {}
