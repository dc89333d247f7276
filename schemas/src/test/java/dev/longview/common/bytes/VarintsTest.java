package dev.longview.common.bytes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.avro.io.BinaryData;
import org.junit.jupiter.api.Test;

class VarintsTest {
  @Test
  void matchesAvroEncodingForEveryLength() {
    for (long number : createTestValues()) {
      assertThat(new ByteOutput(1).writeLong(number).toByteArray())
          .isEqualTo(encodeWithAvro(number));
    }
  }

  @Test
  void readsVarintRegardlessOfTrailingBytes() {
    for (long number : createTestValues()) {
      byte[] encoded = encodeWithAvro(number);
      for (int trailingByteCount : new int[] {0, 1, 8}) {
        byte[] bytes = Arrays.copyOf(encoded, encoded.length + trailingByteCount);
        Arrays.fill(bytes, encoded.length, bytes.length, (byte) 0x7F);
        ByteInput in = new ByteInput(bytes);

        assertThat(in.readLong()).isEqualTo(number);
        assertThat(in.remaining()).isEqualTo(trailingByteCount);
      }
    }
  }

  @Test
  void rejectsVarintThatExceedsInputRange() {
    for (long number : createTestValues()) {
      byte[] encoded = encodeWithAvro(number);
      ByteInput in = new ByteInput().wrap(Arrays.copyOf(encoded, 20), 0, encoded.length - 1);

      assertThatThrownBy(in::readLong).isInstanceOf(IndexOutOfBoundsException.class);
    }
  }

  /**
   * For every bit width and both signs: the minimum value, the maximum value and a random value.
   */
  private static long[] createTestValues() {
    Random random = new Random(1);
    return IntStream.range(0, Long.SIZE)
        .mapToObj(bit -> LongStream.of(1L << bit, (1L << bit) - 1, random.nextLong() >>> bit))
        .flatMapToLong(widths -> widths.flatMap(number -> LongStream.of(number, ~number)))
        .toArray();
  }

  private static byte[] encodeWithAvro(long number) {
    byte[] bytes = new byte[Varints.MAX_BYTES];
    return Arrays.copyOf(bytes, BinaryData.encodeLong(number, bytes, 0));
  }
}
