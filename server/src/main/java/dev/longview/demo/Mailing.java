package dev.longview.demo;

import java.time.Instant;

/**
 * One batch of one email. Triggered emails reuse their job id, with a new batch id each time.
 *
 * @param recipientRatio the fraction of subscribed members who receive it
 */
record Mailing(
    long jobId, long batchId, String name, String subject, Instant sentAt, double recipientRatio) {
  static final long ACCOUNT_ID = 7_200_431;
  static final long LIST_ID = 1_842;
}
