# Prometheus's rules for the metrics that powm-metrics@.timer writes.
groups:
  - name: powm
    rules:
      # The labels `kernel` and `version` change with the state, and would make an alert start its wait again.
      - alert: PowmLost
        expr: max without (kernel) (powm_active) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} does not have powm. `powm status --service` says why."

      - alert: PowmFaults
        expr: sum without (operation, reason) (increase(powm_fallback_total{reason="fault"}[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} has a damaged key, failing hardware or a bug in powm."

      - alert: PowmRestartDue
        expr: max without (version) (powm_restart_due) == 1
        for: 1d
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} needs a restart to follow a change to powm."

      # The file keeps its last values if the timer stops, and then none of the above can fire.
      - alert: PowmMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?powm-[^/]*"} > 900
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.file }} on {{ $labels.instance }} is no longer written."
