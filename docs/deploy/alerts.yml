groups:
  - name: deltacore
    rules:
      - alert: DeltaCoreDown
        expr: up{job="deltacore"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gives no metrics. It is down, its token is revoked, or its store is damaged."

      - alert: DeltaCoreCanaryTripped
        expr: deltacore_canary_alerts > 0
        labels: {severity: critical}
        annotations:
          summary: "Someone probed or dumped the memory. `deltacore audit security` says who."

      - alert: DeltaCoreSleepOverdue
        expr: deltacore_next_sleep_timestamp_seconds <= time()
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A sleep has been due for over an hour. Give `serve` the flag --sleep, or see cron's mail."

      - alert: DeltaCoreEventsHeld
        expr: deltacore_quarantined_events > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} events have awaited `deltacore review` for a day."

      - alert: DeltaCoreQueriesSlow
        expr: deltacore_query_p95_seconds > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One query in twenty takes over a second."

      - alert: DeltaCoreNeedsAttention
        expr: deltacore_warnings > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "`deltacore monitor` has had a warning for a day."
