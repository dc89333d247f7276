package dev.longview.service.admin;

import java.nio.file.Path;

/**
 * Identifies a history's keyring. It contains no key material.
 *
 * @param fingerprint is equal for every copy of the keyring, and does not change in a rotation
 */
public record KeyringInfo(Path file, String fingerprint) {}
