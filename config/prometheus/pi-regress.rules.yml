groups:
  - name: pi-regress
    rules:
      - alert: PiRegressDown
        expr: up{job="pi-regress"} == 0
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: PiRegressAlarm
        expr: pi_regress_alarm_active == 1
        annotations:
          summary: "{{ $labels.alarm }} is on at {{ $labels.instance }}"
      - alert: PiRegressSensorDown
        expr: pi_regress_sensor_up == 0
        for: 5m
        annotations:
          summary: "{{ $labels.sensor }} at {{ $labels.instance }} does not answer"
      - alert: PiRegressTargetWithinADay
        expr: pi_regress_fit_time_to_target_seconds < 86400
        for: 30m
        annotations:
          summary: "{{ $labels.fit }} reaches its target in {{ $value | humanizeDuration }}"
      - alert: PiRegressNotSaving
        expr: pi_regress_disk_up == 0 or pi_regress_disk_free_bytes < 200e6
        for: 5m
        annotations:
          summary: "The card in {{ $labels.instance }} is failing or nearly full"
