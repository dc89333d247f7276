package dev.longview.service.subject;

import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The keys that hold each of some addresses. A key holds an address if one of its rows has it, or
 * if a row without a key has the address and also an identifier of that key.
 */
final class AddressHolders {
  /** The number of addresses to search for at once. Each takes about 300 bytes of heap. */
  static final int MAX_BATCH_SIZE = 100_000;

  private final Map<Identifier, Set<String>> keysByAddress = new HashMap<>();

  /** The other identifiers of the rows without a key that have each address. */
  private final Map<Identifier, Set<Identifier>> neighborsByAddress = new HashMap<>();

  private AddressHolders() {}

  static AddressHolders find(LinkScanner scanner, List<Identifier> batch) {
    IdentifierSet addresses = new IdentifierSet();
    batch.forEach(addresses::add);
    AddressHolders holders = new AddressHolders();
    IdentifierSet neighbors = new IdentifierSet();
    scanner.forEachLink(
        addresses,
        link -> {
          List<Identifier> references = link.listReferences();
          for (Identifier address : references) {
            if (addresses.contains(address)) {
              link.ownKeys().forEach(key -> addElement(holders.keysByAddress, address, key));
              if (link.ownKeys().isEmpty()) {
                holders.neighborsByAddress.putIfAbsent(address, Set.of());
                for (Identifier neighbor : references) {
                  if (!neighbor.equals(address)) {
                    addElement(holders.neighborsByAddress, address, neighbor);
                    neighbors.add(neighbor);
                  }
                }
              }
            }
          }
        });
    Map<Identifier, Set<String>> keysByNeighbor = new HashMap<>();
    scanner.forEachLink(
        neighbors,
        link ->
            link.listReferences().stream()
                .filter(neighbors::contains)
                .forEach(neighbor ->
                    link.ownKeys().forEach(key -> addElement(keysByNeighbor, neighbor, key))));
    holders.neighborsByAddress.forEach((address, addressNeighbors) -> {
      Set<String> directKeys = Set.copyOf(holders.getKeys(address));
      for (Identifier neighbor : addressNeighbors) {
        Set<String> keys = keysByNeighbor.getOrDefault(neighbor, Set.of());
        // An identifier that a direct holder has too is no evidence of another holder.
        if (Collections.disjoint(keys, directKeys)) {
          keys.forEach(key -> addElement(holders.keysByAddress, address, key));
        }
      }
    });
    return holders;
  }

  /** Returns the normalized keys that hold {@code address}. */
  Set<String> getKeys(Identifier address) {
    return keysByAddress.getOrDefault(address, Set.of());
  }

  /** Whether any row has {@code address}. */
  boolean isStored(Identifier address) {
    return keysByAddress.containsKey(address) || neighborsByAddress.containsKey(address);
  }

  /** Lists the SubscriberIDs of the rows that have {@code address} and no key. */
  List<Identifier> listKeylessIds(Identifier address) {
    return neighborsByAddress.getOrDefault(address, Set.of()).stream()
        .filter(neighbor -> neighbor.kind() == Kind.SUBSCRIBER_ID)
        .toList();
  }

  /** Nearly every set has one element, for which an immutable set takes a tenth of the memory. */
  private static <T> void addElement(
      Map<Identifier, Set<T>> sets, Identifier identifier, T element) {
    Set<T> set = sets.getOrDefault(identifier, Set.of());
    if (set.isEmpty()) {
      sets.put(identifier, Set.of(element));
    } else if (!set.contains(element)) {
      Set<T> extended = set.size() == 1 ? new HashSet<>(set) : set;
      extended.add(element);
      sets.put(identifier, extended);
    }
  }
}
