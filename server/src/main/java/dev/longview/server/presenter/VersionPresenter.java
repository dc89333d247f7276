package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.output.Output;
import dev.longview.service.version.CursorInfo;
import dev.longview.service.version.DeltaCounts;
import dev.longview.service.version.VersionInfo;
import dev.longview.storage.metadata.VersionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the results of {@link dev.longview.service.version.VersionService} as rows. */
public final class VersionPresenter {
  private VersionPresenter() {}

  public static void writeVersions(List<VersionInfo> versions, Output output) {
    output.write(
        Rows.from(versions)
            .addColumn("version", VersionInfo::number)
            .addColumn("offset", VersionInfo::offset)
            .addColumn("created_at", VersionInfo::createdAt)
            .addColumn("load", VersionInfo::loadId)
            .addColumn("made_by", VersionInfo::command)
            .addColumn("pins", version -> joinNames(version.pins()))
            .addColumn("cursors", version -> joinNames(version.cursors())));
  }

  public static void writeCursors(List<CursorInfo> cursors, Output output) {
    output.write(
        Rows.from(cursors)
            .addColumn("cursor", CursorInfo::name)
            .addColumn("version", CursorInfo::version)
            .addColumn("acknowledged_at", CursorInfo::acknowledgedAt)
            .addColumn("expires_at", CursorInfo::expiresAt)
            .addColumn("expired", CursorInfo::expired));
  }

  public static void writeChanges(List<DeltaCounts> changes, Output output) {
    output.write(
        Rows.from(changes)
            .addColumn("table", DeltaCounts::table)
            .addColumn("from_version", DeltaCounts::fromVersion)
            .addColumn("to_version", DeltaCounts::toVersion)
            .addColumn("inserted", DeltaCounts::insertCount)
            .addColumn("updated", DeltaCounts::updateCount)
            .addColumn("deleted", DeltaCounts::deleteCount));
  }

  /** Writes a pin or a cursor as one object. */
  public static void writeVersionRef(VersionRef versionRef, Output output) {
    output.writeObject(versionRef);
  }

  private static @Nullable String joinNames(List<String> names) {
    return names.isEmpty() ? null : String.join(" ", names);
  }
}
