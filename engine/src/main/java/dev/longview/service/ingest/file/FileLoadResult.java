package dev.longview.service.ingest.file;

import dev.longview.storage.metadata.WriteOperation;

/** A finished load of files: its record, and how each file was read. */
public record FileLoadResult(WriteOperation load, FileInspectionReport inspectionReport) {}
