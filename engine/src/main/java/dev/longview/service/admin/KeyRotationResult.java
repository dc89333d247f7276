package dev.longview.service.admin;

/**
 * The result of a key rotation. The component names are the JSON output's field names.
 *
 * @param version the version that contains the re-encrypted rows
 * @param reencryptedRows the number of rows that were encrypted with the new key
 */
public record KeyRotationResult(long version, long reencryptedRows) {}
