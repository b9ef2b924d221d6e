# `promtool test rules` runs this. One service is well throughout, and each other has one trouble.
rule_files:
  - ../../conf/powm-alerts.yml
evaluation_interval: 5m

tests:
  - interval: 5m
    input_series:
      - { series: 'powm_active{instance="a", service="well", kernel="fma"}', values: 1x400 }
      - { series: 'powm_restart_due{instance="a", service="well", version="1"}', values: 0x400 }
      # An old fault, and work that powm merely declines.
      - { series: 'powm_fallback_total{instance="a", service="well", operation="rsa_private", reason="fault"}', values: 3x400 }
      - { series: 'powm_fallback_total{instance="a", service="well", operation="rsa_public", reason="not_faster"}', values: 0+9x400 }
      # It is down for a moment.
      - { series: 'powm_active{instance="a", service="restarted", kernel="fma"}', values: 1 1 1 1 1 stale 1x9 }
      - { series: 'powm_active{instance="a", service="restarted", kernel=""}', values: _ _ _ _ _ 0 stale }
      - { series: 'powm_active{instance="a", service="lost", kernel="fma"}', values: 1 1 stale }
      - { series: 'powm_active{instance="a", service="lost", kernel=""}', values: _ _ 0x9 }
      - { series: 'powm_fallback_total{instance="a", service="faulty", operation="rsa_private", reason="fault"}', values: 0 0 0 0 1x9 }
      - { series: 'powm_restart_due{instance="a", service="old", version="1"}', values: 1x400 }
      - { series: 'node_textfile_mtime_seconds{instance="a", file="/f/powm-well.prom"}', values: 0+300x9 }
      - { series: 'node_textfile_mtime_seconds{instance="a", file="/f/powm-stopped.prom"}', values: 0x9 }
      - { series: 'node_textfile_mtime_seconds{instance="a", file="/f/apt.prom"}', values: 0x9 }
    alert_rule_test:
      - alertname: PowmMetricsStale
        eval_time: 25m
        exp_alerts:
          - exp_labels: { instance: a, file: /f/powm-stopped.prom, severity: warning }
            exp_annotations: { summary: "/f/powm-stopped.prom on a is no longer written." }
      - { alertname: PowmLost, eval_time: 15m }
      - alertname: PowmLost
        eval_time: 25m
        exp_alerts:
          - exp_labels: { instance: a, service: lost, severity: warning }
            exp_annotations: { summary: "lost on a does not have powm. `powm status --service` says why." }
      - { alertname: PowmFaults, eval_time: 15m }
      - alertname: PowmFaults
        eval_time: 25m
        exp_alerts:
          - exp_labels: { instance: a, service: faulty, severity: critical }
            exp_annotations: { summary: "faulty on a has a damaged key, failing hardware or a bug in powm." }
      - { alertname: PowmFaults, eval_time: 45m }
      - { alertname: PowmRestartDue, eval_time: 23h }
      - alertname: PowmRestartDue
        eval_time: 25h
        exp_alerts:
          - exp_labels: { instance: a, service: old, severity: info }
            exp_annotations: { summary: "old on a needs a restart to follow a change to powm." }
