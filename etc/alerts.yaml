# Prometheus alert rules for coolward. They expect the scrape job to be named coolward.
groups:
  - name: coolward
    rules:
      - alert: CoolwardSilent
        expr: up{job="coolward"} == 0 or absent(up{job="coolward"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: coolward does not answer.
          description: >-
            If its gateway has lost power, units without a heartbeat stay at their last setpoints, with no guard.
            Check the gateway. If it is down, set the units to their fallback values at their panels.

      - alert: CoolwardNotPolling
        expr: coolward_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: coolward answers, but has stopped polling.
          description: Nothing guards the hall. Restart the service, which hands the units back, and read its log.

      - alert: CoolwardCriticalAlarm
        expr: coolward_alarm{severity="critical"} unless on (instance) coolward_simulated == 1
        annotations:
          summary: "coolward raised the alarm {{ $labels.code }} {{ $labels.subject }}"
          description: Its page, or `coolward status`, says what happened, what it did and what to do.

      - alert: CoolwardLastingWarning
        expr: coolward_alarm{severity="warning"} unless on (instance) coolward_simulated == 1
        for: 15m
        annotations:
          summary: "coolward has had the warning {{ $labels.code }} {{ $labels.subject }} for 15 minutes."
          description: Its page, or `coolward status`, says what happened, what it did and what to do.

      - alert: CoolwardRackOverRedline
        expr: coolward_rack_inlet_celsius > coolward_rack_redline_celsius unless on (instance) coolward_simulated == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Rack {{ $labels.rack }} is over its redline, at {{ $value }} °C."
          description: Check the units and that rack's airflow. `coolward status` says what each unit was sent.

      - alert: CoolwardServiceFailing
        expr: coolward_service_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "coolward's {{ $labels.service }} is failing."
          description: Control goes on. Its log names the cause.
