package dev.longview.service.subject;

import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import it.unimi.dsi.fastutil.objects.ObjectOpenHashSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Gatherers;

/**
 * Follows the keys of a request to the SubscriberIDs and addresses of the same people: from keys to
 * ids, and from both to addresses. It never follows an identifier to another key.
 */
public final class SubjectResolver {
  private static final int MAX_RELATED_KEYS = 100;

  private final LinkScanner scanner;
  private final IdentifierSet identifiers = new IdentifierSet();
  private final IdentifierSet sharedIdentifiers = new IdentifierSet();
  private final Set<String> keys = identifiers.getValues(Kind.KEY);
  private final Set<String> unmatchedKeys = new ObjectOpenHashSet<>();
  private final Set<String> placeholderIds = new HashSet<>();
  private final TreeSet<String> relatedKeys = new TreeSet<>();

  private SubjectResolver(Snapshot snapshot) {
    scanner = new LinkScanner(snapshot);
  }

  /** Resolves one key, email address or mobile number, for a query. */
  public static Subjects resolveKey(Snapshot snapshot, String key) {
    return resolve(
        snapshot, SubjectRequest.interpret(snapshot, List.of(key)).requireUnambiguous(), false);
  }

  /**
   * Resolves {@code request} in {@code snapshot}.
   *
   * @param includesShared whether an id or an address that another key has too still selects rows
   *     without a key
   */
  public static Subjects resolve(
      Snapshot snapshot, SubjectRequest request, boolean includesShared) {
    SubjectResolver resolver = new SubjectResolver(snapshot);
    resolver.identifiers.addAll(request.getSeeds());
    resolver.followKeys();
    resolver.followIds();
    resolver.separateSharedAddresses();
    resolver.addAddressesInSubjectColumns();
    return resolver.createSubjects(request, includesShared);
  }

  private void followKeys() {
    unmatchedKeys.addAll(keys);
    scanner.forEachLink(
        identifiers.selectKinds(Kind.KEY),
        link -> {
          boolean isSubjectLink = link.hasOwnKeyIn(keys);
          for (Identifier identifier : link.identifiers()) {
            if (identifier.kind() == Kind.KEY) {
              if (unmatchedKeys.remove(identifier.value())) {
                // Many accounts use the email address as the key.
                Identifier.parse(Kind.EMAIL_ADDRESS, identifier.value())
                    .ifPresent(identifiers::add);
              }
            } else if (isSubjectLink && identifier.isPlaceholder()) {
              placeholderIds.add(identifier.value());
            } else if (isSubjectLink) {
              identifiers.add(identifier);
            }
          }
        });
  }

  private void followIds() {
    IdentifierSet ids = identifiers.selectKinds(Kind.SUBSCRIBER_ID);
    Set<List<Identifier>> keylessReferences = new HashSet<>();
    scanner.forEachLink(
        ids,
        link -> {
          List<Identifier> references = link.listReferences();
          if (link.ownKeys().isEmpty()) {
            if (references.stream().anyMatch(Identifier::isAddress)) {
              keylessReferences.add(references);
            }
          } else if (!link.hasOwnKeyIn(keys)) {
            references.stream().filter(ids::contains).forEach(sharedIdentifiers::add);
            link.ownKeys().forEach(this::addRelatedKey);
          }
        });
    for (List<Identifier> references : keylessReferences) {
      if (references.stream().anyMatch(id -> ids.contains(id) && !sharedIdentifiers.contains(id))) {
        references.stream().filter(Identifier::isAddress).forEach(identifiers::add);
      }
    }
  }

  private void separateSharedAddresses() {
    IdentifierSet addresses = identifiers.selectKinds(Kind.EMAIL_ADDRESS, Kind.MOBILE_NUMBER);
    addresses.stream()
        .gather(Gatherers.windowFixed(AddressHolders.MAX_BATCH_SIZE))
        .forEach(batch -> {
          AddressHolders holders = AddressHolders.find(scanner, batch);
          for (Identifier address : batch) {
            for (String holder : holders.getKeys(address)) {
              if (!keys.contains(holder)) {
                sharedIdentifiers.add(address);
                addRelatedKey(holder);
              }
            }
          }
        });
  }

  /**
   * A subject column with a name such as {@code customer} may hold email addresses. Adds each of
   * the subjects' addresses that is in such a column as a key, unless it is also a SubscriberKey.
   */
  private void addAddressesInSubjectColumns() {
    IdentifierSet candidates = new IdentifierSet();
    for (String address : identifiers.getValues(Kind.EMAIL_ADDRESS)) {
      if (!keys.contains(address)
          && !sharedIdentifiers.getValues(Kind.EMAIL_ADDRESS).contains(address)) {
        candidates.add(new Identifier(Kind.KEY, address));
      }
    }
    IdentifierSet addressKeys = new IdentifierSet();
    for (TableDefinition table : scanner.getTables()) {
      if (PersonColumn.listAll(table).stream()
          .anyMatch(column -> column.isOwnKey() && !column.isSubscriberKey())) {
        scanner.forEachLink(
            table,
            candidates,
            link ->
                link.identifiers().stream().filter(candidates::contains).forEach(addressKeys::add));
      }
    }
    Set<String> subscriberKeys = new HashSet<>();
    scanner.forEachLink(addressKeys, link -> subscriberKeys.addAll(link.subscriberKeys()));
    addressKeys.getValues(Kind.KEY).stream()
        .filter(key -> !subscriberKeys.contains(key))
        .forEach(keys::add);
  }

  private void addRelatedKey(String key) {
    relatedKeys.add(key);
    if (relatedKeys.size() > MAX_RELATED_KEYS) {
      relatedKeys.pollLast();
    }
  }

  private Subjects createSubjects(SubjectRequest request, boolean includesShared) {
    IdentifierSet excluded = includesShared ? new IdentifierSet() : sharedIdentifiers;
    Set<String> otherIds = new HashSet<>(placeholderIds);
    otherIds.addAll(excluded.getValues(Kind.SUBSCRIBER_ID));
    excluded
        .getValuesByKind()
        .forEach((kind, values) -> values.forEach(identifiers.getValues(kind)::remove));
    List<RequestedKey> unmatchedRequests =
        request.getRequestedKeys().stream()
            .filter(requested ->
                unmatchedKeys.contains(SubjectNames.normalize(Kind.KEY, requested.text()))
                    && Identifier.parseAddress(requested.text())
                        .filter(request::isStoredAddress)
                        .isEmpty())
            .toList();
    SharedIdPeriods periods =
        new SharedIdPeriods(scanner, excluded.selectKinds(Kind.SUBSCRIBER_ID), keys);
    return new Subjects(
        identifiers,
        unmatchedRequests,
        List.copyOf(relatedKeys),
        new RowSelector(scanner, identifiers, excluded, otherIds, periods));
  }
}
