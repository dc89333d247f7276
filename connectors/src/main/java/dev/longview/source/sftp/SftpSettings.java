package dev.longview.source.sftp;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The location of extracts on an SFTP server.
 *
 * @param settleTime how long a file must stay unchanged to count as complete
 */
public record SftpSettings(
    SftpServer server, PathPattern path, Duration settleTime, @Nullable KeyFile pgpKey) {}
