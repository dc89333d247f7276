package dev.longview.service.version;

import java.time.Instant;

/**
 * The cursor of a delta consumer.
 *
 * @param version the version that it last acknowledged
 * @param expiresAt when that version expires, unless it is still current then
 * @param expired whether that version is no longer retained, so that the consumer must
 *     resynchronize
 */
public record CursorInfo(
    String name, long version, Instant acknowledgedAt, Instant expiresAt, boolean expired) {}
