package dev.longview.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.SubjectDeclarations;
import dev.longview.streams.policy.SubjectNames;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableDeclarationTest {
  @Test
  void parsesEveryDeclarationField() {
    TableDefinition table =
        parseDefinition(
            """
            columns: {id: string, Member: string, day: DATE, price: 'decimal(12, 2)', note: string},
            identity: [ID, day], keep: {by: price, order: desc}, event_time: day, subject: member,
            secure: note, partition_by: day, latest: {per: id, by: day}
            """);

    assertThat(table.primaryKey()).containsExactly("id", "day");
    assertThat(table.mergeRule()).isEqualTo(MergeRule.ofHighest("price"));
    assertThat(table.getColumn("price"))
        .isEqualTo(new Column("price", ColumnType.DECIMAL, 2, true, false, null));
    assertThat(table.getColumn("note").secure()).isTrue();
    assertThat(table.subject()).isEqualTo("Member");
    assertThat(table.latest()).isEqualTo(new TableDefinition.Latest(List.of("id"), "day"));
    assertThat(List.of(table.eventTime(), table.partitionBy())).containsOnly("day");
  }

  @Test
  void readsNoneAsSubjectUnlessColumnHasThatName() {
    assertThat(parseDefinition("columns: {Email: string}, subject: none").subject())
        .isEqualTo(TableDefinition.NO_SUBJECT);
    assertThat(parseDefinition("columns: {None: string}, subject: none").subject())
        .isEqualTo("None");
  }

  @Test
  void keepsStoredKeyOfTableThatIsCoveredWithoutSubject() {
    TableDefinition table =
        parseDefinition("columns: {SubscriberKey: string}, identity: [SubscriberKey]");

    assertThat(table.primaryKey()).containsExactly("SubscriberKey");
    assertThat(SubjectNames.hasPersonColumn(table)).isTrue();
  }

  @Test
  void refusesNewTableWhoseOnlyPersonColumnIsSecure() {
    String declaration = "columns: {id: long, email: string}, identity: [id], secure: [email]";

    assertThatThrownBy(() -> SubjectDeclarations.checkNewTable(parseDefinition(declaration)))
        .hasMessageContainingAll("email is secure", "none");
    assertThat(SubjectDeclarations.findProblem(parseDefinition(declaration + ", subject: none")))
        .isEmpty();
  }

  @Test
  void usesDigestKeyForSubjectColumnAndKeylessTable() {
    assertThat(
            parseDefinition(
                    "columns: {email: string, n: long}, identity: [email, n], subject: email")
                .primaryKey())
        .containsExactly("_key_digest", "n");
    TableDefinition keyless = parseDefinition("columns: {n: long}");
    assertThat(keyless.primaryKey()).containsExactly("_key_digest");
    assertThat(keyless.listVisibleColumns()).extracting(Column::name).containsExactly("n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          identity: [id] | tables.t: needs columns
          columns: {} | tables.t.columns: must hold 1
          columns: {id: int} | tables.t.columns.id: must be one of string
          columns: {id: decimal(19)} | tables.t.columns.id: must be one of
          columns: {id: } | tables.t.columns.id: needs a type
          columns: {id: long, ID: long} | only in case
          columns: {_version: long} | a column's name is a letter
          columns: {id: long}, identity: [key] | key is not one of the table's columns
          columns: {id: long}, identity: [id, Id] | named twice
          columns: {id: long}, identity: [id], keep: {order: desc} | tables.t.keep.by: is missing
          columns: {id: long}, keep: {by: id} | tables.t.keep: needs an identity
          columns: {id: long}, event_time: id | must name a timestamp or date column
          columns: {id: long}, latest: {by: id} | needs both per and by
          columns: {id: long}, latest: {per: [], by: id} | needs both per and by
          columns: {id: long}, secure: [id] | needs an identity
          columns: {id: long}, identity: [id], secure: [id] | id can't be secure
          columns: {id: long}, identiy: [id] | tables.t.identiy: is not a setting
          """)
  void reportsEachInvalidDeclaration(String declaration, String expectedMessage) {
    assertThatThrownBy(() -> parseDefinition(declaration))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(expectedMessage);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"Claims", "a-b", "claims_all", "t_versioned", "table_versions", "engagement"})
  void rejectsTableNamesThatAreAmbiguousInQueries(String name) {
    assertThatThrownBy(() -> SettingsFile.parse("tables: {" + name + ": {columns: {id: long}}}"))
        .hasMessageContaining("tables." + name + ": ");
  }

  private static TableDefinition parseDefinition(String declaration) {
    return SettingsFile.parse("tables: {t: {" + declaration + "}}").getTable("t").definition();
  }
}
