package dev.longview.service.destination;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.DataExtensionTarget;
import dev.longview.runtime.config.DestinationSettings;
import dev.longview.runtime.config.DirectoryTarget;
import dev.longview.runtime.config.IcebergTarget;
import dev.longview.runtime.config.SftpTarget;
import dev.longview.service.delivery.Destination;
import dev.longview.service.delivery.dataextension.DataExtensionDestination;
import dev.longview.service.delivery.file.FileDestination;
import dev.longview.service.delivery.iceberg.IcebergDestination;

/** Creates the implementation of each kind of destination. */
final class Destinations {
  private Destinations() {}

  /** Throws {@link InvalidInputException} if a secret is missing, or a path is not allowed. */
  static Destination createDestination(HistoryRuntime runtime, DestinationSettings settings) {
    return switch (settings.target().get()) {
      case DirectoryTarget target ->
          FileDestination.createDirectory(settings.name(), target, OutputGuard.of(runtime));
      case DataExtensionTarget target ->
          new DataExtensionDestination(target, runtime.getRuntimeSettings());
      case SftpTarget target -> FileDestination.createSftp(target);
      case IcebergTarget target -> new IcebergDestination(target, OutputGuard.of(runtime));
      default -> throw new IllegalStateException("No destination has the kind " + settings.kind());
    };
  }
}
