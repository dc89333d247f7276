package dev.longview.streams.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.bytes.ByteOutput;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ColumnarBlockCodecTest {
  private static final int COLUMNAR_FORMAT = 3;

  private static final List<String> ALPHABETS =
      List.of("-", "01", "0123456789abcdef", "0123456789abcdefg", "/09:`afAF\u0000\u00ff");

  @Property(tries = 200, seed = "20270108")
  void decodesTheEncodedEntries(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> keyAlphabets = pickAlphabets(random);
    List<String> valueAlphabets = pickAlphabets(random);
    int eventSecondBound = 1 + random.nextInt(2) * 100_000;
    int loadBucketBound = 1 + random.nextInt(3);
    Entries entries = new Entries(true);
    for (int count = 12 + random.nextInt(300); count > 0; count--) {
      byte[] value = generateBytes(valueAlphabets, random);
      entries.add(
          new Entry(
              generateBytes(keyAlphabets, random),
              random.nextInt(eventSecondBound) - 5,
              random.nextInt(loadBucketBound),
              0,
              0,
              value),
          value);
    }
    int from = random.nextInt(3);
    int to = entries.size() - random.nextInt(3);

    byte[] block = encodeBlock(entries, from, to);
    Entries decoded = new Entries(true);
    BlockCodec.decode(block, decoded);

    assertThat(block).startsWith(COLUMNAR_FORMAT);
    assertThat(describeEntries(decoded)).isEqualTo(describeEntries(entries).subList(from, to));
  }

  @Test
  void keepsStoredLayoutUnchanged() {
    Entries entries = new Entries(true);
    for (int index = 0; index < 9; index++) {
      byte[] value = {(byte) (0xF0 + index)};
      entries.add(
          new Entry(("k" + (index + 1)).getBytes(ISO_8859_1), 10 + index, 3, 0, 0, value), value);
    }

    assertThat(HexFormat.of().formatHex(encodeBlock(entries, 0, 9)))
        .isEqualTo(
            "03120402"
                + "006b"
                + "011234567899"
                + "02f0f1f2f3f4f5f6f7f8"
                + "02140202020202020202"
                + "0006");
  }

  private static byte[] encodeBlock(Entries entries, int from, int to) {
    ByteOutput out = new ByteOutput(1);
    BlockCodec.encode(entries, from, to, out);
    return out.toByteArray();
  }

  private static List<String> pickAlphabets(Random random) {
    return random
        .ints(1 + random.nextInt(40), 0, ALPHABETS.size())
        .mapToObj(ALPHABETS::get)
        .toList();
  }

  private static byte[] generateBytes(List<String> alphabets, Random random) {
    StringBuilder text = new StringBuilder();
    alphabets.forEach(alphabet -> text.append(alphabet.charAt(random.nextInt(alphabet.length()))));
    return text.toString().getBytes(ISO_8859_1);
  }

  private static List<String> describeEntries(Entries entries) {
    HexFormat hex = HexFormat.of();
    return IntStream.range(0, entries.size())
        .mapToObj(entries::get)
        .map(entry ->
            "%s %d %d %s"
                .formatted(
                    hex.formatHex(entry.key()),
                    entry.eventSecond(),
                    entry.loadBucket(),
                    hex.formatHex(entry.value())))
        .toList();
  }
}
