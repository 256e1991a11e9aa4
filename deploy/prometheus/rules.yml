groups:
  - name: passerby
    rules:
      - alert: PasserbyDown
        expr: up{job="passerby"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Passerby on {{ $labels.instance }} does not answer."

      - alert: PasserbyCameraDown
        # Also a camera that keeps dropping out, whose short returns would reset a plain timer.
        expr: avg_over_time(passerby_camera_up[2m]) < 0.5
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} is offline."

      - alert: PasserbyFramesOld
        expr: histogram_quantile(0.95, sum by (instance, camera, le) (rate(passerby_frame_age_seconds_bucket[2m]))) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Frames of {{ $labels.camera }} are over a second old when they have been tracked."

      - alert: PasserbyOverloaded
        expr: avg_over_time(passerby_load_ratio[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has more cameras than its cores can carry."

      - alert: PasserbyStageRestarting
        expr: increase(passerby_stage_restarts_total[10m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "Stage {{ $labels.stage }} on {{ $labels.instance }} keeps restarting."

      - alert: PasserbyStageDown
        expr: passerby_stage_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Stage {{ $labels.stage }} on {{ $labels.instance }} is not working."

      - alert: PasserbyDiskFilling
        expr: passerby_disk_free_bytes < 1e9 or predict_linear(passerby_disk_free_bytes[6h], 24 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The data disk of {{ $labels.instance }} is nearly full, or will be within a day."

      - alert: PasserbyEventsLost
        expr: increase(passerby_events_lost_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The store on {{ $labels.instance }} is at retention.size, and removes events early."

      - alert: PasserbyOutputDown
        expr: passerby_output_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Output {{ $labels.output }} cannot deliver."

      - alert: PasserbyOutputBehind
        # A receiver that answers, but more slowly than events come.
        expr: passerby_output_backlog > 1000 and deriv(passerby_output_backlog[10m]) > 0 and passerby_output_up == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Output {{ $labels.output }} keeps falling further behind."

      - alert: PasserbyEventsSetAside
        expr: increase(passerby_output_set_aside_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Output {{ $labels.output }} refuses events. Mend the receiver, then run passerby resend."

  - name: passerby-cluster
    rules:
      - alert: PasserbyBrokerDown
        expr: avg_over_time(passerby_broker_up[2m]) < 0.5
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use any broker."

      - alert: PasserbyEdgeOutOfReach
        expr: passerby_edge_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The hub does not hear {{ $labels.edge }}."

      - alert: PasserbyEdgeBehind
        expr: passerby_edge_delay_seconds > 60 and on (instance, edge) passerby_edge_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "What {{ $labels.edge }} sees reaches the log over a minute late."

      - alert: PasserbyEdgeConfigDiffers
        expr: passerby_edge_same_config == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.edge }} has other cameras, zones, masks or features than the hub expects."

      - alert: PasserbyClockUncertain
        expr: passerby_clock_error_seconds > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Times from {{ $labels.instance }} may be over half a second out."

      - alert: PasserbySpoolFilling
        expr: passerby_spool_bytes / passerby_spool_limit_bytes > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The spool on {{ $labels.instance }} is half full. At three quarters it gives up signatures."
