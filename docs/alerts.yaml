# Example Prometheus alert rules for `longview run`, scraped under the job name "longview".
groups:
  - name: longview
    rules:
      - alert: LongviewDown
        expr: up{job="longview"} == 0 or longview_ready == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down or not ready. /health/ready gives the reason."

      # The threshold assumes `backup.every: 1 day`. The age is +Inf if there is no backup, or if
      # the last one is missing.
      - alert: LongviewBackupOverdue
        expr: longview_backup_age_seconds > 36 * 3600
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no recent backup. `longview status` gives the reason."

      - alert: LongviewGap
        expr: max by (table) (longview_table_gaps) > 0
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} has a coverage gap. `longview status` gives the recovery deadline."

      - alert: LongviewStale
        expr: max by (table) (longview_table_stale) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has no events for the most recent days. Check its source."

      # The threshold assumes that email is sent every day.
      - alert: LongviewBehindSource
        expr: min(longview_table_behind_source_seconds{table="opens"}) > 36 * 3600
        labels: {severity: warning}
        annotations:
          summary: "The latest open event is {{ $value | humanizeDuration }} old."

      - alert: LongviewSourceFailing
        expr: longview_duty_failures > 2
        labels: {severity: warning}
        annotations:
          summary: "The scheduled task {{ $labels.duty }} is failing repeatedly. See the log of {{ $labels.instance }}."

      - alert: LongviewDutyUnattended
        expr: sum by (duty) (longview_duty_held) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No instance is running the scheduled task {{ $labels.duty }}."

      - alert: LongviewFileRefused
        expr: max(delta(longview_loads{outcome="refused"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A file was refused. `longview loads` gives the reason."

      - alert: LongviewLagging
        expr: max by (topic) (longview_input_lag_records) > 10000 or longview_read_model_lag_records > 100000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The input lag or the read model lag has been above its threshold for 30 minutes."

      - alert: LongviewDestinationBlocked
        expr: max by (destination) (longview_destination_blocked) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The delivery to {{ $labels.destination }} has failed or is held. See `longview status`."

      - alert: LongviewSinkBehind
        expr: max by (sink) (longview_sink_failed) == 1 or max by (sink) (longview_sink_lag_seconds) > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The sink {{ $labels.sink }} has failed or is an hour behind. See `longview status`."

      - alert: LongviewRejectingEvents
        expr: sum by (table) (increase(longview_rows_total{outcome="rejected"}[1h])) > 100
        labels: {severity: warning}
        annotations:
          summary: "Events for {{ $labels.table }} are being rejected. See `longview rejects`."

      - alert: LongviewPurgeStuck
        expr: max by (table) (longview_purge_pending_rows) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has had expired rows waiting to be purged for 6 hours."

      - alert: LongviewFiguresOld
        expr: time() - longview_measured_timestamp_seconds > 1800
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not refreshed the metrics of the history for 30 minutes, so other alerts may not fire."
