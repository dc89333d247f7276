package dev.longview.source.sftp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.bcpg.ArmoredOutputStream;
import org.bouncycastle.bcpg.CompressionAlgorithmTags;
import org.bouncycastle.bcpg.HashAlgorithmTags;
import org.bouncycastle.bcpg.PublicKeyAlgorithmTags;
import org.bouncycastle.bcpg.PublicKeyPacket;
import org.bouncycastle.bcpg.SymmetricKeyAlgorithmTags;
import org.bouncycastle.crypto.generators.RSAKeyPairGenerator;
import org.bouncycastle.crypto.params.RSAKeyGenerationParameters;
import org.bouncycastle.openpgp.PGPCompressedDataGenerator;
import org.bouncycastle.openpgp.PGPEncryptedDataGenerator;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPKeyPair;
import org.bouncycastle.openpgp.PGPLiteralData;
import org.bouncycastle.openpgp.PGPLiteralDataGenerator;
import org.bouncycastle.openpgp.PGPSecretKey;
import org.bouncycastle.openpgp.operator.bc.BcPBESecretKeyEncryptorBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPGPDataEncryptorBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPGPDigestCalculatorProvider;
import org.bouncycastle.openpgp.operator.bc.BcPGPKeyPair;
import org.bouncycastle.openpgp.operator.bc.BcPublicKeyKeyEncryptionMethodGenerator;

/** Generates a PGP key, and encrypts files for it as a File Transfer activity does. */
public final class PgpSender {
  private static final Date CREATED = Date.from(Instant.EPOCH);

  private final PGPKeyPair keyPair;

  public PgpSender() throws PGPException {
    RSAKeyPairGenerator rsa = new RSAKeyPairGenerator();
    // A 1024-bit key, because generating a longer one takes seconds.
    rsa.init(
        new RSAKeyGenerationParameters(BigInteger.valueOf(65537), new SecureRandom(), 1024, 20));
    keyPair =
        new BcPGPKeyPair(
            PublicKeyPacket.VERSION_4,
            PublicKeyAlgorithmTags.RSA_GENERAL,
            rsa.generateKeyPair(),
            CREATED);
  }

  public Path writeSecretKey(Path file, String passphrase) throws IOException, PGPException {
    PGPSecretKey secret =
        new PGPSecretKey(
            keyPair.getPrivateKey(),
            keyPair.getPublicKey(),
            new BcPGPDigestCalculatorProvider().get(HashAlgorithmTags.SHA1),
            true,
            new BcPBESecretKeyEncryptorBuilder(SymmetricKeyAlgorithmTags.AES_256)
                .build(passphrase.toCharArray()));
    return Files.write(file, encodeAsciiArmor(secret.getEncoded()));
  }

  public byte[] encrypt(String content) throws IOException, PGPException {
    PGPEncryptedDataGenerator encryption =
        new PGPEncryptedDataGenerator(
            new BcPGPDataEncryptorBuilder(SymmetricKeyAlgorithmTags.AES_256)
                .setWithIntegrityPacket(true));
    encryption.addMethod(new BcPublicKeyKeyEncryptionMethodGenerator(keyPair.getPublicKey()));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream encrypted = encryption.open(bytes, new byte[1024]);
        OutputStream zipped =
            new PGPCompressedDataGenerator(CompressionAlgorithmTags.ZIP).open(encrypted);
        OutputStream literal =
            new PGPLiteralDataGenerator()
                .open(zipped, PGPLiteralData.BINARY, "", CREATED, new byte[1024])) {
      literal.write(content.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  static byte[] encodeAsciiArmor(byte[] packets) throws IOException {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    try (OutputStream out = new ArmoredOutputStream(text)) {
      out.write(packets);
    }
    return text.toByteArray();
  }
}
