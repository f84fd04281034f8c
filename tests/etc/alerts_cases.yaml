# For `promtool test rules`: which alerts fire, and when.
rule_files: [../../etc/alerts.yaml]
tests:
  - name: a healthy daemon raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="coolward", instance="a"}', values: 1x30}
      - {series: 'coolward_healthy{instance="a"}', values: 1x30}
      - {series: 'coolward_service_failing{instance="a", service="history"}', values: 0x30}
      - {series: 'coolward_rack_inlet_celsius{instance="a", rack="r1"}', values: 26.9x30}
      - {series: 'coolward_rack_redline_celsius{instance="a", rack="r1"}', values: 27x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: a daemon falls silent
    interval: 1m
    input_series:
      - {series: 'up{job="coolward", instance="a"}', values: 1x4 0x10}
    promql_expr_test:
      - {expr: &firing 'sum by (alertname, severity) (ALERTS{alertstate="firing"})', eval_time: 6m, exp_samples: []}
      - expr: *firing
        eval_time: 7m
        exp_samples: [&silent {labels: '{alertname="CoolwardSilent", severity="critical"}', value: 1}]

  - name: a daemon is not scraped at all
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: [*silent]}

  - name: a hall in trouble, beside a dry run in the same trouble
    interval: 1m
    input_series:
      - {series: 'up{job="coolward", instance="a"}', values: 1x30}
      - {series: 'coolward_simulated{instance="a"}', values: 0x30}
      - {series: 'coolward_healthy{instance="a"}', values: 0x30}
      - {series: 'coolward_service_failing{instance="a", service="history"}', values: 1x30}
      - {series: 'coolward_alarm{instance="a", code="emergency", severity="critical"}', values: 1x30}
      - {series: 'coolward_alarm{instance="a", code="override", severity="warning"}', values: 1x30}
      - {series: 'coolward_rack_inlet_celsius{instance="a", rack="r1"}', values: 29x30}
      - {series: 'coolward_rack_redline_celsius{instance="a", rack="r1"}', values: 27x30}
      - {series: 'coolward_simulated{instance="b"}', values: 1x30}
      - {series: 'coolward_alarm{instance="b", code="emergency", severity="critical"}', values: 1x30}
      - {series: 'coolward_alarm{instance="b", code="override", severity="warning"}', values: 1x30}
      - {series: 'coolward_rack_inlet_celsius{instance="b", rack="r1"}', values: 29x30}
      - {series: 'coolward_rack_redline_celsius{instance="b", rack="r1"}', values: 27x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 0m
        exp_samples: [&critical {labels: '{alertname="CoolwardCriticalAlarm", severity="critical"}', value: 1}]
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - *critical
          - {labels: '{alertname="CoolwardNotPolling", severity="critical"}', value: 1}
          - {labels: '{alertname="CoolwardLastingWarning", severity="warning"}', value: 1}
          - {labels: '{alertname="CoolwardRackOverRedline", severity="critical"}', value: 1}
          - {labels: '{alertname="CoolwardServiceFailing", severity="warning"}', value: 1}
