# Generated from dashboards/src/rules by `npm run generate-dashboards`.
groups:
  - name: burnwatch-heat-and-power
    interval: 30s
    rules:
      - record: burnwatch:gpu_throttled:ratio
        expr: |-
          clamp_max(rate(burnwatch_gpu_throttle_seconds_total{reason=~"sw_thermal|hw_thermal|power_brake"}[5m]), 1)
          or avg_over_time(burnwatch_gpu_throttle_active{reason=~"sw_thermal|hw_thermal|power_brake"}[5m])
      - alert: BurnwatchThermalThrottling
        expr: |-
          max without (reason) (burnwatch:gpu_throttled:ratio{reason=~"sw_thermal|hw_thermal"}) >= 0.01
          unless on (job, instance) burnwatch_host_on_battery == 1
        for: 6m
        labels:
          severity: page
        annotations:
          summary: Heat throttles GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }}
          description: Heat held its clock down for {{ humanizePercentage $value }} of the last 5m.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchthermalthrottling'
      - alert: BurnwatchPowerBrake
        expr: |-
          max without (reason) (burnwatch:gpu_throttled:ratio{reason=~"power_brake"}) >= 0.01
          unless on (job, instance) burnwatch_host_on_battery == 1
        for: 1m
        labels:
          severity: page
        annotations:
          summary: A power brake slows GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }}
          description: The brake held its clock down for {{ humanizePercentage $value }} of the last 5m.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchpowerbrake'
      - alert: BurnwatchNearTemperatureLimit
        expr: |-
          min_over_time(burnwatch_gpu_temperature_headroom_celsius[5m]) <= 2
          or min_over_time(burnwatch_gpu_temperature_shutdown_headroom_celsius[5m]) <= 4
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} is near its temperature limit
          description: In the last 5m it had as little as {{ printf "%.0f" $value }} C left before slowdown or shutdown.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchneartemperaturelimit'
  - name: burnwatch-runs
    interval: 30s
    rules:
      - record: burnwatch:run_ended:age_seconds
        expr: time() - (last_over_time(burnwatch_run_end_timestamp_seconds[1h]) >= last_over_time(burnwatch_run_start_timestamp_seconds[1h]))
      - record: burnwatch:gpu_failed_checks:sum
        expr: |-
          (sum without (workload, variant, mode) (burnwatch_run_errors_total > 0)
          or sum without (kind) (last_over_time(burnwatch_gpu_finding{kind="wrong-results"}[2m]) > 0))
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600
      - record: burnwatch:run_failed_on_no_card:bool
        expr: |-
          max without (verdict) (last_over_time(burnwatch_run_verdict{verdict="fail"}[2m])) unless on (job, instance) (
          last_over_time(burnwatch_gpu_verdict{verdict="fail"}[2m]) == 1
          unless on (job, instance, uuid) burnwatch_gpu_run_end_timestamp_seconds < on (job, instance) group_left () burnwatch_run_start_timestamp_seconds) or 0 * max without (verdict) (last_over_time(burnwatch_run_verdict{verdict="fail"}[2m]))
      - record: burnwatch:gpu_worked_seconds:sum
        expr: |-
          sum without (workload, variant, problem, implementation, mode) (burnwatch_workload_seconds_total)
          or 0 * sum without (verdict) (burnwatch_gpu_verdict)
      - alert: BurnwatchWrongResults
        expr: |-
          max_over_time(burnwatch:gpu_failed_checks:sum[1h])
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600 or
          round(increase(burnwatch_probe_errors_total[1h])) > 0
          or sum without (outcome) (burnwatch_probe_outcome{outcome="wrong-results"} == 1) and burnwatch_probe_age_seconds <= 3600
        for: 0s
        labels:
          severity: page
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} gave wrong results
          description: 'Failed checks: at least {{ printf "%.0f" $value }}.'
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchwrongresults'
      - alert: BurnwatchRunFailed
        expr: |-
          max without (verdict) (last_over_time(burnwatch_run_verdict{verdict="fail"}[1h])) == 1
          and on (job, instance) last_over_time(burnwatch:run_failed_on_no_card:bool[1h]) == 1
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
        for: 0s
        labels:
          severity: page
        annotations:
          summary: A run on {{ $labels.instance }} failed, and no one card is at fault
          description: Work went wrong that cannot be put down to one card, or cards are missing.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchrunfailed'
      - alert: BurnwatchBurnInFailed
        expr: |-
          max without (verdict) (last_over_time(burnwatch_gpu_verdict{verdict="fail"}[1h])) == 1
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600
        for: 10m
        labels:
          severity: ticket
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} failed its burn-in
          description: Findings:{{ range printf `sum by (kind) (last_over_time(burnwatch_gpu_finding{instance=%q, uuid=%q}[1h])) > 0` $labels.instance $labels.uuid | query | sortByLabel "kind" }} {{ .Labels.kind }}{{ end }}.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchburninfailed'
      - alert: BurnwatchBurnInUntested
        expr: |-
          (max without (verdict) (last_over_time(burnwatch_gpu_verdict{verdict="untested"}[1h])) == 1)
          * on (job, instance) group_left () (burnwatch:run_ended:age_seconds <= 3600) / 60
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600
        for: 2m
        labels:
          severity: ticket
        annotations:
          summary: The burn-in left GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} untested
          description: The run ended {{ printf "%.0f" $value }} minutes ago, with too little known of the card.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchburninuntested'
      - alert: BurnwatchBurnInStalled
        expr: |-
          burnwatch:gpu_worked_seconds:sum
          and on (job, instance, uuid) changes(burnwatch:gpu_worked_seconds:sum[2m]) == 0
          and on (job, instance) burnwatch_run_active == 1
          unless on (job, instance, uuid) burnwatch_gpu_run_end_timestamp_seconds
        for: 5m
        labels:
          severity: ticket
        annotations:
          summary: The burn-in has stalled for GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }}
          description: The run goes on, but the card has done no work since its first {{ printf "%.0f" $value }} s.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchburninstalled'
  - name: burnwatch-probes
    interval: 30s
    rules:
      - alert: BurnwatchProbeFailed
        expr: |-
          (burnwatch_probe_outcome{outcome!~"ok|wrong-results"} == 1)
          * ignoring (outcome) group_left () (burnwatch_probe_age_seconds <= 86400) / 60
        for: 2m
        labels:
          severity: ticket
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} failed its last probe
          description: 'That was {{ printf "%.0f" $value }} minutes ago, and its outcome was: {{ $labels.outcome }}.'
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchprobefailed'
  - name: burnwatch-speed
    interval: 30s
    rules:
      - record: burnwatch:comparable_rate:count
        expr: count by (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) (burnwatch_workload_comparable_per_second)
      - record: burnwatch:comparable_rate:median
        expr: quantile by (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) (0.5, burnwatch_workload_comparable_per_second) and burnwatch:comparable_rate:count >= 3
      - record: burnwatch:comparable_clock:median
        expr: quantile by (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) (0.5, burnwatch_workload_comparable_clock_hertz)
      - record: burnwatch:comparable_rate:loss_ratio
        expr: 1 - (burnwatch_workload_comparable_per_second <= on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () 0.95 * burnwatch:comparable_rate:median) / on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () burnwatch:comparable_rate:median
      - record: burnwatch:comparable_clock:loss_ratio
        expr: 1 - (burnwatch_workload_comparable_clock_hertz <= on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () 0.975 * burnwatch:comparable_clock:median) / on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () burnwatch:comparable_clock:median
      - record: burnwatch:previous_probe_rate:loss_ratio
        expr: 1 - (burnwatch_workload_comparable{mode="probe"} * ignoring (implementation_major, default_power_limit) group_left () burnwatch_workload_previous_sustained_flops_per_second <= on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () 0.95 * burnwatch:comparable_rate:median) / on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () burnwatch:comparable_rate:median
      - record: burnwatch:previous_probe_clock:loss_ratio
        expr: 1 - (burnwatch_workload_comparable{mode="probe"} * ignoring (implementation_major, default_power_limit) group_left () burnwatch_workload_previous_sustained_clock_hertz <= on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () 0.975 * burnwatch:comparable_clock:median) / on (model, workload, variant, problem, implementation, mode, implementation_major, default_power_limit) group_left () burnwatch:comparable_clock:median
      - record: burnwatch:slow_against_fleet:loss_ratio
        expr: |-
          (burnwatch:comparable_rate:loss_ratio{mode!="probe"} unless (burnwatch:comparable_rate:loss_ratio{mode!="probe"} < 0.08) < 2 * burnwatch:comparable_clock:loss_ratio)
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600
          or (burnwatch:comparable_rate:loss_ratio{mode="probe"} unless (burnwatch:comparable_rate:loss_ratio{mode="probe"} < 0.08) < 2 * burnwatch:comparable_clock:loss_ratio)
          and (burnwatch:previous_probe_rate:loss_ratio unless (burnwatch:previous_probe_rate:loss_ratio < 0.08) < 2 * burnwatch:previous_probe_clock:loss_ratio)
          unless on (job, instance, uuid) time() - burnwatch_workload_sustained_timestamp_seconds{mode="probe"} > 86400
      - record: burnwatch:slow_against_past:loss_ratio
        expr: |-
          (1 - min without (reference) (burnwatch_workload_reference_ratio{reference="history", mode!="probe"} <= 0.95))
          and on (job, instance, uuid) burnwatch_gpu_finding{kind="slow"} == 1
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600
          or ((1 - min without (reference) (burnwatch_workload_reference_ratio{reference="history", mode="probe"} <= 0.95)) unless ((1 - min without (reference) (burnwatch_workload_reference_ratio{reference="history", mode="probe"} <= 0.95)) < 0.08 and burnwatch_workload_sustained_clock_hertz{mode="probe"} < on (job, instance, uuid) group_left () 0.975 * burnwatch_gpu_clock_max_hertz{domain="core"}))
          and ((1 - min without (reference) (burnwatch_workload_previous_reference_ratio{reference="history", mode="probe"} <= 0.95)) unless ((1 - min without (reference) (burnwatch_workload_previous_reference_ratio{reference="history", mode="probe"} <= 0.95)) < 0.08 and burnwatch_workload_previous_sustained_clock_hertz{mode="probe"} < on (job, instance, uuid) group_left () 0.975 * burnwatch_gpu_clock_max_hertz{domain="core"}))
          and ignoring (implementation_major, default_power_limit) burnwatch_workload_comparable{mode="probe"}
          unless on (job, instance, uuid) time() - burnwatch_workload_sustained_timestamp_seconds{mode="probe"} > 86400
      - alert: BurnwatchSlowAgainstFleet
        expr: max without (workload, variant, problem, implementation, mode, implementation_major, default_power_limit) (burnwatch:slow_against_fleet:loss_ratio)
        for: 7m
        labels:
          severity: page
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} is slower than like cards
          description: It is {{ humanizePercentage $value }} under the fleet's median on {{ range printf `topk(1, burnwatch:slow_against_fleet:loss_ratio{instance=%q, uuid=%q})` $labels.instance $labels.uuid | query }}{{ .Labels.workload }}{{ with .Labels.variant }}:{{ . }}{{ end }}{{ if eq .Labels.mode "probe" }}, in the second slow probe in a row{{ end }}{{ end }}.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchslowagainstfleet'
      - alert: BurnwatchSlowAgainstPast
        expr: max without (workload, variant, problem, implementation, mode, implementation_major, default_power_limit) (burnwatch:slow_against_past:loss_ratio)
        for: 8m
        labels:
          severity: ticket
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} is slower than it was
          description: It is {{ humanizePercentage $value }} under its best earlier runs on {{ range printf `topk(1, burnwatch:slow_against_past:loss_ratio{instance=%q, uuid=%q})` $labels.instance $labels.uuid | query }}{{ .Labels.workload }}{{ with .Labels.variant }}:{{ . }}{{ end }}{{ if eq .Labels.mode "probe" }}, in the second slow probe in a row{{ end }}{{ end }}.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchslowagainstpast'
  - name: burnwatch-hardware
    interval: 30s
    rules:
      - alert: BurnwatchUncorrectableEcc
        expr: round(increase(burnwatch_gpu_ecc_errors_total{type="uncorrectable"}[1h])) > 0
        for: 0s
        labels:
          severity: page
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} had uncorrectable memory errors
          description: 'Errors in the last 1h: about {{ printf "%.0f" $value }}.'
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchuncorrectableecc'
      - alert: BurnwatchRemapFailed
        expr: burnwatch_gpu_remap_failed == 1
        for: 0s
        labels:
          severity: page
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} cannot repair its memory
          description: A bad memory row could not be replaced.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchremapfailed'
      - alert: BurnwatchRemapPending
        expr: burnwatch_gpu_remap_pending == 1
        for: 5m
        labels:
          severity: ticket
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} needs a reset to repair its memory
          description: A bad memory row or page is waiting to be replaced.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchremappending'
      - alert: BurnwatchCriticalXid
        expr: |-
          (max_over_time(burnwatch_gpu_xid_code_events_total{xid=~"48|64|79|94|95|140"}[1h]) unless (
          min_over_time(burnwatch_gpu_xid_code_events_total{xid=~"48|64|79|94|95|140"}[1h]) == max_over_time(burnwatch_gpu_xid_code_events_total{xid=~"48|64|79|94|95|140"}[1h])
          and burnwatch_gpu_xid_code_events_total{xid=~"48|64|79|94|95|140"} offset 1h
          ))
          and on (job, instance, uuid) increase(burnwatch_gpu_xid_events_total{origin="hardware"}[1h]) > 0
        for: 0s
        labels:
          severity: page
        annotations:
          summary: The driver logged XID {{ $labels.xid }} for GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }}
          description: 'That means: {{ if eq $labels.xid "48" }}a double-bit memory error{{ end }}{{ if eq $labels.xid "64" }}bad memory could not be replaced{{ end }}{{ if eq $labels.xid "79" }}the card fell off the bus{{ end }}{{ if eq $labels.xid "94" }}a contained memory error{{ end }}{{ if eq $labels.xid "95" }}an uncontained memory error{{ end }}{{ if eq $labels.xid "140" }}an unrecovered memory error{{ end }}. Events so far: {{ printf "%.0f" $value }}.'
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchcriticalxid'
  - name: burnwatch-links
    interval: 30s
    rules:
      - record: burnwatch:gpu_needs_link:ratio
        expr: |-
          max by (job, instance, uuid) (
          avg_over_time(burnwatch_gpu_utilization_ratio{domain="core"}[5m]) > 0.5
          and on (job, instance, uuid) burnwatch_gpu_info{vendor="nvidia"}
          or avg_over_time(burnwatch_workload_running{workload="pcie"}[5m]) > 0
          )
      - record: burnwatch:gpu_nvlinks_up:sum
        expr: sum without (link) (burnwatch_gpu_nvlink_up)
      - alert: BurnwatchLinkDegraded
        expr: |-
          label_replace(
          (max_over_time(burnwatch_gpu_pcie_generation[5m]) < burnwatch_gpu_pcie_max_generation) < burnwatch_gpu_pcie_slot_generation
          and on (job, instance, uuid) burnwatch:gpu_needs_link:ratio, "link", "PCIe generation", "", "")
          or label_replace(
          (max_over_time(burnwatch_gpu_pcie_lanes[5m]) < burnwatch_gpu_pcie_max_lanes) < burnwatch_gpu_pcie_slot_lanes
          and on (job, instance, uuid) burnwatch:gpu_needs_link:ratio, "link", "PCIe lanes", "", "")
          or label_replace(
          burnwatch:gpu_nvlinks_up:sum < on (job, instance, model) group_left () floor(quantile by (job, instance, model) (0.5, burnwatch:gpu_nvlinks_up:sum))
          unless (burnwatch:gpu_nvlinks_up:sum == 0 and on (job, instance, model) (
          count by (job, instance, model) (burnwatch:gpu_nvlinks_up:sum) % 2 == 1 or count by (job, instance, model) (burnwatch:gpu_nvlinks_up:sum == 0) > 1
          )), "link", "NVLinks up", "", "")
          or label_replace(
          (sum without (kind) (burnwatch_gpu_finding{kind="link-degraded"}) == 1)
          * on (job, instance, uuid) group_left ()
          (min by (job, instance, uuid) (burnwatch_gpu_peer_reference_ratio or label_replace(burnwatch_gpu_peer_reference_ratio, "uuid", "$1", "peer_uuid", "(.+)")) < 0.75) * 100
          unless on (job, instance) burnwatch:run_ended:age_seconds > 3600
          unless on (job, instance, uuid) time() - burnwatch_gpu_run_end_timestamp_seconds > 3600, "link", "Percent of like links' rate", "", "")
        for: 3m
        labels:
          severity: ticket
        annotations:
          summary: A link of GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} is degraded
          description: '{{ $labels.link }}: {{ printf "%.0f" $value }}, which is less than it should have.'
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchlinkdegraded'
  - name: burnwatch-presence
    interval: 30s
    rules:
      - record: burnwatch:exporter_may_leave:bool
        expr: |-
          (group without (mode) (burnwatch_run_active == 0)
          or group without () ((1 - burnwatch_run_progress_ratio) * burnwatch_run_duration_seconds < 60))
          unless on (job, instance) burnwatch_daemon_info
          or group without () (burnwatch:exporter_may_leave:bool and on (job, instance) up{job=~".*burnwatch.*"} == 0)
      - alert: BurnwatchCardLost
        expr: burnwatch_gpu_state{state="lost"} == 1
        for: 1m
        labels:
          severity: page
        annotations:
          summary: GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }} is lost
          description: The driver says that the card has failed or is gone.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchcardlost'
      - alert: BurnwatchCardMissing
        expr: |-
          (burnwatch_gpus_expected or max_over_time(burnwatch_gpus_present[1h]))
          - burnwatch_gpus_present > 0
        for: 10m
        labels:
          severity: page
        annotations:
          summary: A GPU is missing on {{ $labels.instance }}
          description: The host has {{ printf "%.0f" $value }} fewer than it should.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchcardmissing'
      - alert: BurnwatchSensorsStale
        expr: |-
          (burnwatch_sensor_age_seconds and burnwatch_sensor_up == 0)
          or (burnwatch_sensor_up == 0) - 1
          or (burnwatch_gpu_state{state="stale"} == 1 unless on (job, instance) burnwatch_sensor_up == 0)
        for: 5m
        labels:
          severity: page
        annotations:
          summary: The sensors {{ if $labels.uuid }}of GPU {{ $labels.gpu }} ({{ $labels.model }}, {{ $labels.uuid }}) on {{ $labels.instance }}{{ else }}on {{ $labels.instance }}{{ end }} are stale
          description: '{{ if $labels.uuid }}The card does not answer{{ else }}{{ $labels.source }} {{ if ge $value 0.0 }}last answered {{ printf "%.0f" $value }} s ago{{ else }}has never answered{{ end }}{{ end }}.'
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchsensorsstale'
      - alert: BurnwatchExporterDown
        expr: up{job=~".*burnwatch.*"} == 0 unless on (job, instance) burnwatch:exporter_may_leave:bool
        for: 15m
        labels:
          severity: page
        annotations:
          summary: burnwatch on {{ $labels.instance }} is down
          description: It has not answered for 15m or more, and had not just finished a run.
          runbook_url: '{{ or $externalLabels.burnwatch_docs "docs" }}/alerts.md#burnwatchexporterdown'
