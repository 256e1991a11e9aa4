# promtool test rules rules.test.yml. Each case has a healthy twin, or a moment, at which nothing may fire.
rule_files: [rules.yml]
evaluation_interval: 30s

tests:
  - name: a host stops answering
    interval: 30s
    input_series:
      - {series: 'up{job="passerby", instance="box"}', values: 1x3 0x10}
      - {series: 'up{job="other", instance="else"}', values: 0x14}
    alert_rule_test:
      - {eval_time: 3m, alertname: PasserbyDown}
      - eval_time: 5m
        alertname: PasserbyDown
        exp_alerts:
          - exp_labels: {severity: critical, job: passerby, instance: box}
            exp_annotations: {summary: Passerby on box does not answer.}

  - name: a camera that is dead or mostly away, but not one that blinks
    interval: 30s
    input_series:
      - {series: 'passerby_camera_up{camera="dead"}', values: 1x3 0x12}
      - {series: 'passerby_camera_up{camera="flapping"}', values: 1 1 1 1 0 0 0 1 0 0 0 1 0 0 0 1 0}
      - {series: 'passerby_camera_up{camera="blinked"}', values: 1x8 0 1x7}
    alert_rule_test:
      - {eval_time: 2m, alertname: PasserbyCameraDown}
      - eval_time: 7m
        alertname: PasserbyCameraDown
        exp_alerts:
          - exp_labels: {severity: warning, camera: dead}
            exp_annotations: {summary: Camera dead is offline.}
          - exp_labels: {severity: warning, camera: flapping}
            exp_annotations: {summary: Camera flapping is offline.}

  - name: old frames and overload
    interval: 30s
    input_series:
      - {series: 'passerby_frame_age_seconds_bucket{instance="box", camera="slow", le="1.0"}', values: 0+50x30}
      - {series: 'passerby_frame_age_seconds_bucket{instance="box", camera="slow", le="2.0"}', values: 0+100x30}
      - {series: 'passerby_frame_age_seconds_bucket{instance="box", camera="slow", le="+Inf"}', values: 0+100x30}
      - {series: 'passerby_frame_age_seconds_bucket{instance="box", camera="quick", le="1.0"}', values: 0+99x30}
      - {series: 'passerby_frame_age_seconds_bucket{instance="box", camera="quick", le="2.0"}', values: 0+100x30}
      - {series: 'passerby_frame_age_seconds_bucket{instance="box", camera="quick", le="+Inf"}', values: 0+100x30}
      - {series: 'passerby_load_ratio{instance="box"}', values: 1.3x30}
      - {series: 'passerby_load_ratio{instance="roomy"}', values: 0.9x30}
    alert_rule_test:
      - eval_time: 12m
        alertname: PasserbyFramesOld
        exp_alerts:
          - exp_labels: {severity: warning, instance: box, camera: slow}
            exp_annotations: {summary: Frames of slow are over a second old when they have been tracked.}
      - eval_time: 12m
        alertname: PasserbyOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, instance: box}
            exp_annotations: {summary: box has more cameras than its cores can carry.}

  - name: stages that restart again and again, or stay down
    interval: 1m
    input_series:
      - {series: 'passerby_stage_restarts_total{instance="box", stage="match"}', values: 0 0 1 1 2 2 3 3 4 4x15}
      - {series: 'passerby_stage_restarts_total{instance="box", stage="ingest"}', values: 0 0 1x22}
      - {series: 'passerby_stage_up{instance="box", stage="web"}', values: 1 0x10}
      - {series: 'passerby_stage_up{instance="box", stage="ingest"}', values: 0 0 0 1x8}
    alert_rule_test:
      - eval_time: 9m
        alertname: PasserbyStageRestarting
        exp_alerts:
          - exp_labels: {severity: warning, instance: box, stage: match}
            exp_annotations: {summary: Stage match on box keeps restarting.}
      - {eval_time: 20m, alertname: PasserbyStageRestarting}
      - eval_time: 9m
        alertname: PasserbyStageDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: box, stage: web}
            exp_annotations: {summary: Stage web on box is not working.}

  - name: disks and the store's cap
    interval: 1m
    input_series:
      - {series: 'passerby_disk_free_bytes{instance="filling"}', values: 50000000000-100000000x60}
      - {series: 'passerby_disk_free_bytes{instance="tight"}', values: 500000000x60}
      - {series: 'passerby_disk_free_bytes{instance="slowly"}', values: 50000000000-1000000x60}
      - {series: 'passerby_events_lost_total{instance="capped"}', values: 0x40 500x20}
      - {series: 'passerby_events_lost_total{instance="slowly"}', values: 0x60}
    alert_rule_test:
      - eval_time: 50m
        alertname: PasserbyDiskFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: filling}
            exp_annotations: {summary: "The data disk of filling is nearly full, or will be within a day."}
          - exp_labels: {severity: warning, instance: tight}
            exp_annotations: {summary: "The data disk of tight is nearly full, or will be within a day."}
      - eval_time: 50m
        alertname: PasserbyEventsLost
        exp_alerts:
          - exp_labels: {severity: warning, instance: capped}
            exp_annotations: {summary: "The store on capped is at retention.size, and removes events early."}

  - name: outputs that are down, slow or refusing, but not one that catches up after a short outage
    interval: 1m
    input_series:
      - {series: 'passerby_output_up{output="down"}', values: 1 0x30}
      - {series: 'passerby_output_up{output="slow"}', values: 1x31}
      - {series: 'passerby_output_up{output="recovering"}', values: 0x5 1x25}
      - {series: 'passerby_output_backlog{output="down"}', values: 0+500x31}
      - {series: 'passerby_output_backlog{output="slow"}', values: 0+200x31}
      - {series: 'passerby_output_backlog{output="recovering"}', values: 0+1000x5 5000-100x25}
      - {series: 'passerby_output_set_aside_total{output="refusing"}', values: 0x20 1x10}
      - {series: 'passerby_output_set_aside_total{output="recovering"}', values: 0x31}
    alert_rule_test:
      - {eval_time: 8m, alertname: PasserbyOutputDown}
      - eval_time: 30m
        alertname: PasserbyOutputDown
        exp_alerts:
          - exp_labels: {severity: warning, output: down}
            exp_annotations: {summary: Output down cannot deliver.}
      - eval_time: 30m
        alertname: PasserbyOutputBehind
        exp_alerts:
          - exp_labels: {severity: warning, output: slow}
            exp_annotations: {summary: Output slow keeps falling further behind.}
      - eval_time: 30m
        alertname: PasserbyEventsSetAside
        exp_alerts:
          - exp_labels: {severity: warning, output: refusing}
            exp_annotations: {summary: "Output refusing refuses events. Mend the receiver, then run passerby resend."}

  - name: one edge is cut off, and another is in reach but unwell
    interval: 1m
    input_series:
      - {series: 'passerby_edge_up{instance="hub", edge="cut"}', values: 1 0x14}
      - {series: 'passerby_edge_up{instance="hub", edge="unwell"}', values: 1x15}
      - {series: 'passerby_edge_delay_seconds{instance="hub", edge="cut"}', values: 0+60x15}
      - {series: 'passerby_edge_delay_seconds{instance="hub", edge="unwell"}', values: 90x15}
      - {series: 'passerby_edge_same_config{edge="cut"}', values: 1x15}
      - {series: 'passerby_edge_same_config{edge="unwell"}', values: 0x15}
      - {series: 'passerby_broker_up{instance="cut"}', values: 1 0x14}
      - {series: 'passerby_broker_up{instance="unwell"}', values: 1x15}
      - {series: 'passerby_clock_error_seconds{instance="cut"}', values: 0.002x15}
      - {series: 'passerby_clock_error_seconds{instance="unwell"}', values: 0.8x15}
      - {series: 'passerby_spool_bytes{instance="cut"}', values: 0+5x15}
      - {series: 'passerby_spool_bytes{instance="unwell"}', values: 10x15}
      - {series: 'passerby_spool_limit_bytes{instance="cut"}', values: 100x15}
      - {series: 'passerby_spool_limit_bytes{instance="unwell"}', values: 100x15}
    alert_rule_test:
      - eval_time: 14m
        alertname: PasserbyEdgeOutOfReach
        exp_alerts:
          - exp_labels: {severity: critical, instance: hub, edge: cut}
            exp_annotations: {summary: The hub does not hear cut.}
      - eval_time: 14m
        alertname: PasserbyBrokerDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: cut}
            exp_annotations: {summary: cut cannot use any broker.}
      - eval_time: 14m
        alertname: PasserbySpoolFilling
        exp_alerts:
          - exp_labels: {severity: critical, instance: cut}
            exp_annotations: {summary: The spool on cut is half full. At three quarters it gives up signatures.}
      - eval_time: 14m
        alertname: PasserbyEdgeBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: hub, edge: unwell}
            exp_annotations: {summary: What unwell sees reaches the log over a minute late.}
      - eval_time: 14m
        alertname: PasserbyEdgeConfigDiffers
        exp_alerts:
          - exp_labels: {severity: warning, edge: unwell}
            exp_annotations: {summary: "unwell has other cameras, zones, masks or features than the hub expects."}
      - eval_time: 14m
        alertname: PasserbyClockUncertain
        exp_alerts:
          - exp_labels: {severity: warning, instance: unwell}
            exp_annotations: {summary: Times from unwell may be over half a second out.}
