package dev.longview.service.version;

/**
 * The result of {@link VersionService#readDelta}.
 *
 * @param toVersion the version to acknowledge once all changes are applied
 * @param changeCount the number of changes in the delta, including any that a row limit left out
 * @param writtenCount the number of changes that the output received
 */
public record DeltaSummary(long fromVersion, long toVersion, long changeCount, long writtenCount) {}
