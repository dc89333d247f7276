package dev.longview.service.ingest.nearmatch;

/**
 * The closest match of the events that one file has for one send.
 *
 * @param fileIndex the file's index in the load; -1 in a pull
 * @param otherFileIndex the index of the file with the matching event; -1 if that event is stored
 */
record Comparison(String table, Send send, int fileIndex, int otherFileIndex, Overlap.Match match) {
  record Recipient(long jobId, long listId, long subscriberId) {}

  record Send(Recipient recipient, long batchId) {}

  long getJobId() {
    return send.recipient().jobId();
  }

  Comparison selectCloser(Comparison other) {
    return match.type().compareTo(other.match.type()) <= 0 ? this : other;
  }
}
