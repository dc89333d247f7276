package dev.longview.service.backup;

import java.nio.file.Path;

/**
 * A complete backup.
 *
 * @param path the directory that contains it
 */
public record BackupResult(Path path, Manifest manifest) {}
