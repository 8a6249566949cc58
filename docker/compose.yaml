# Alone, this file runs simulated cards. compose.nvidia.yaml and compose.amd-intel.yaml put real ones in their place.
name: burnwatch

services:
  burnwatch:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: burnwatch:local
    pull_policy: build
    command: [demo]
    # A card without a UUID is known by host name and slot, so the name must outlast the container.
    hostname: burnwatch
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    environment:
      BURNWATCH_LINGER: forever
      BURNWATCH_DURATION: ${BURNWATCH_DURATION:-}
      BURNWATCH_EXPECT_GPUS: ${BURNWATCH_EXPECT_GPUS:-}
    ports: [127.0.0.1:9480:9480]
    volumes: [burnwatch:/var/lib/burnwatch]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.external-url=http://127.0.0.1:9090
      - --web.user-assets=/etc/prometheus/assets
    ports: [127.0.0.1:9090:9090]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../dashboards/generated/prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - ../dashboards/generated/prometheus/assets:/etc/prometheus/assets:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.external-url=http://127.0.0.1:9093
    ports: [127.0.0.1:9093:9093]
    volumes:
      - ${ALERTMANAGER_CONFIG:-../dashboards/generated/alertmanager/alertmanager.yml}:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    environment:
      # There is no account at all, and so no password: everyone who reaches the port may look, and nobody may edit.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/burn-in.json
    ports: [127.0.0.1:3000:3000]
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards/generated/grafana:/etc/grafana/dashboards:ro

volumes:
  burnwatch:
  prometheus:
  alertmanager:
