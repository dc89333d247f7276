package dev.longview.service.subject;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Snapshot;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Gatherers;

/**
 * The keys of a request, each interpreted as a key, an email address or a mobile number. A text
 * that is a stored key is never followed as another person's address.
 */
public final class SubjectRequest {
  private static final int MAX_LISTED_ADDRESSES = 50;
  private static final int MAX_LISTED_KEYS = 10;

  private final List<RequestedKey> requestedKeys = new ArrayList<>();
  private final IdentifierSet seeds = new IdentifierSet();
  private final IdentifierSet storedAddresses = new IdentifierSet();
  private final List<RequestedKey> ambiguousAddresses = new ArrayList<>();

  private SubjectRequest() {}

  /** Strips {@code keys}, and omits those that are blank or that normalize to an earlier one. */
  public static List<String> listDistinctKeys(Collection<String> keys) {
    IdentifierSet seen = new IdentifierSet();
    return keys.stream()
        .map(SubjectNames::stripWhiteSpace)
        .filter(key -> Identifier.parse(Kind.KEY, key).map(seen::add).orElse(false))
        .toList();
  }

  /**
   * Interprets {@code keys}. It reads the tables only if one of them has the form of an address.
   */
  public static SubjectRequest interpret(Snapshot snapshot, Collection<String> keys) {
    SubjectRequest request = new SubjectRequest();
    List<String> texts = listDistinctKeys(keys);
    texts.forEach(text -> request.seeds.add(toKey(text)));
    LinkScanner scanner = new LinkScanner(snapshot);
    Set<String> storedKeys = findKeysInAddressForm(scanner, texts);

    texts.stream()
        .gather(Gatherers.windowFixed(AddressHolders.MAX_BATCH_SIZE))
        .forEach(batch -> request.addKeys(batch, storedKeys, scanner, snapshot));
    request.resolveAddresses();
    return request;
  }

  /** Returns the distinct keys, in the order in which they were given. */
  public List<RequestedKey> getRequestedKeys() {
    return requestedKeys;
  }

  /** Whether an address is held by several keys, not all of which the request names. */
  public boolean isAmbiguous() {
    return !ambiguousAddresses.isEmpty();
  }

  /**
   * Returns this request if it is not ambiguous.
   *
   * @throws InvalidInputException whose message contains personal data, and must not be stored
   */
  public SubjectRequest requireUnambiguous() {
    if (!isAmbiguous()) {
      return this;
    }
    List<String> lines =
        ambiguousAddresses.stream()
            .map(address ->
                address.text() + ": " + joinFirst(address.subscriberKeys(), MAX_LISTED_KEYS, ", "))
            .toList();
    throw new InvalidInputException(
        "Several keys have the same address, so it does not identify one person. Give the person's key instead of the address:\n  "
            + joinFirst(lines, MAX_LISTED_ADDRESSES, "\n  "));
  }

  /**
   * Adds every stored identifier that satisfies {@code predicate}, although no row may link it to
   * the requested keys any more. It reads all rows.
   */
  public void addStoredIdentifiers(Snapshot snapshot, Predicate<Identifier> predicate) {
    seeds.addAll(new LinkScanner(snapshot).findIdentifiers(predicate));
  }

  /** Returns the identifiers from which {@link SubjectResolver} starts. */
  IdentifierSet getSeeds() {
    return seeds;
  }

  boolean isStoredAddress(Identifier address) {
    return storedAddresses.contains(address);
  }

  /**
   * Returns the stored keys among the {@code texts} that have the form of an address. An email
   * address in a subject column such as {@code customer} is an address, and not a SubscriberKey.
   */
  private static Set<String> findKeysInAddressForm(LinkScanner scanner, List<String> texts) {
    IdentifierSet candidates = new IdentifierSet();
    texts.stream()
        .filter(text -> Identifier.parseAddress(text).isPresent())
        .forEach(text -> candidates.add(toKey(text)));
    Set<String> storedKeys = new HashSet<>();
    scanner.forEachLink(
        candidates,
        link -> {
          storedKeys.addAll(link.subscriberKeys());
          link.ownKeys().stream()
              .filter(key -> Identifier.parse(Kind.EMAIL_ADDRESS, key).isEmpty())
              .forEach(storedKeys::add);
        });
    return storedKeys;
  }

  /** Repeating the erasure of such a key must not reach the person who has it as an address. */
  private static boolean wasErasedOnlyAsKey(ErasureLog erasures, String text, Identifier address) {
    List<ErasureRequest> addressErasures = erasures.findRequests(address.kind(), text);
    return erasures.findRequests(Kind.KEY, text).stream()
        .anyMatch(erasure -> !erasure.isFromFormat1() && !addressErasures.contains(erasure));
  }

  private void addKeys(
      List<String> texts, Set<String> storedKeys, LinkScanner scanner, Snapshot snapshot) {
    Function<String, Optional<Identifier>> addressParser =
        text ->
            Identifier.parseAddress(text).filter(_ -> !storedKeys.contains(toKey(text).value()));
    List<Identifier> addresses =
        texts.stream().map(addressParser).flatMap(Optional::stream).toList();
    AddressHolders holders = AddressHolders.find(scanner, addresses);
    ErasureLog erasureLog =
        addresses.stream().anyMatch(holders::isStored)
            ? new ErasureLog(snapshot.getMetadataStore())
            : null;
    for (String text : texts) {
      addressParser
          .apply(text)
          .filter(address ->
              erasureLog == null
                  || !holders.isStored(address)
                  || !wasErasedOnlyAsKey(erasureLog, text, address))
          .ifPresentOrElse(
              address -> addAddress(text, address, holders),
              () ->
                  requestedKeys.add(
                      new RequestedKey(text, Kind.KEY, List.of(toKey(text).value()))));
    }
  }

  private void addAddress(String text, Identifier address, AddressHolders holders) {
    List<String> keys = holders.getKeys(address).stream().sorted().toList();
    requestedKeys.add(new RequestedKey(text, address.kind(), keys));
    seeds.add(address);
    if (holders.isStored(address)) {
      storedAddresses.add(address);
    }
    if (keys.isEmpty()) {
      holders.listKeylessIds(address).forEach(seeds::add);
    }
  }

  /** Adds the key of each address that has one holder, and collects the ambiguous addresses. */
  private void resolveAddresses() {
    Set<String> keys = seeds.getValues(Kind.KEY);
    for (RequestedKey requested : requestedKeys) {
      List<String> holders =
          requested.subscriberKeys().stream()
              .filter(key -> !key.equals(toKey(requested.text()).value()))
              .toList();
      if (holders.size() == 1) {
        keys.addAll(holders);
      }
    }
    requestedKeys.stream()
        .filter(requested -> !keys.containsAll(requested.subscriberKeys()))
        .forEach(ambiguousAddresses::add);
  }

  private static Identifier toKey(String text) {
    return new Identifier(Kind.KEY, SubjectNames.normalize(Kind.KEY, text));
  }

  private static String joinFirst(List<String> items, int maxCount, String separator) {
    return items.size() <= maxCount
        ? String.join(separator, items)
        : "%s%sand %,d more"
            .formatted(
                String.join(separator, items.subList(0, maxCount)),
                separator,
                items.size() - maxCount);
  }
}
