# Generated from dashboards/src/rules by `npm run generate-dashboards`.
route:
  receiver: ticket
  group_by:
    - alertname
    - instance
  routes:
    - matchers:
        - severity = "page"
      receiver: page
receivers:
  - name: page
  - name: ticket
inhibit_rules:
  - source_matchers:
      - alertname =~ "BurnwatchThermalThrottling"
    target_matchers:
      - alertname =~ "BurnwatchSlowAgainstFleet|BurnwatchSlowAgainstPast|BurnwatchNearTemperatureLimit|BurnwatchBurnInFailed"
    equal:
      - instance
      - uuid
  - source_matchers:
      - alertname =~ "BurnwatchPowerBrake"
    target_matchers:
      - alertname =~ "BurnwatchSlowAgainstFleet|BurnwatchSlowAgainstPast|BurnwatchBurnInFailed"
    equal:
      - instance
      - uuid
  - source_matchers:
      - alertname =~ "BurnwatchSlowAgainstFleet"
    target_matchers:
      - alertname =~ "BurnwatchSlowAgainstPast|BurnwatchBurnInFailed"
    equal:
      - instance
      - uuid
  - source_matchers:
      - alertname =~ "BurnwatchUncorrectableEcc|BurnwatchRemapFailed"
    target_matchers:
      - alertname =~ "BurnwatchRemapPending|BurnwatchBurnInFailed"
    equal:
      - instance
      - uuid
  - source_matchers:
      - alertname =~ "BurnwatchWrongResults|BurnwatchCriticalXid"
    target_matchers:
      - alertname =~ "BurnwatchBurnInFailed"
    equal:
      - instance
      - uuid
  - source_matchers:
      - alertname =~ "BurnwatchCardLost"
    target_matchers:
      - alertname =~ "BurnwatchSlowAgainstFleet|BurnwatchSlowAgainstPast|BurnwatchLinkDegraded|BurnwatchBurnInStalled|BurnwatchBurnInFailed|BurnwatchProbeFailed"
    equal:
      - instance
      - uuid
  - source_matchers:
      - alertname =~ "BurnwatchCardLost|BurnwatchSensorsStale"
    target_matchers:
      - alertname =~ "BurnwatchCardMissing"
    equal:
      - instance
