package dev.longview.storage.metadata;

import dev.longview.common.Notice;
import java.time.Instant;
import java.util.List;

/**
 * What the latest successful pull found out about the API.
 *
 * @param warnings the warnings of that pull, which {@code status} repeats
 * @param secretDigest the first 8 hexadecimal digits of the SHA-256 hash of the client secret
 * @param secretFirstUsedAt when a pull first succeeded with that secret
 */
public record PullStatus(List<Notice> warnings, String secretDigest, Instant secretFirstUsedAt) {
  /** The id of the only entry. */
  public static final String ID = "soap";
}
