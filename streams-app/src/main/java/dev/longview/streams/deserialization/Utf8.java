package dev.longview.streams.deserialization;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/**
 * Validates UTF-8 that is forwarded as bytes, because one invalid byte would fail every downstream
 * reader.
 */
final class Utf8 {
  private Utf8() {}

  /** Whether every byte is in the range 1 to 127. */
  static boolean isAsciiWithoutNul(byte[] bytes, int offset, int length) {
    int combinedBits = 0;
    for (int index = offset; index < offset + length; index++) {
      combinedBits |= (bytes[index] - 1) | bytes[index];
    }
    return combinedBits >= 0;
  }

  static boolean containsNul(byte[] bytes, int offset, int length) {
    for (int index = offset; index < offset + length; index++) {
      if (bytes[index] == 0) {
        return true;
      }
    }
    return false;
  }

  static boolean isValid(byte[] bytes, int offset, int length) {

    try {
      UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, offset, length));
      return true;
    } catch (CharacterCodingException e) {
      return false;
    }
  }
}
