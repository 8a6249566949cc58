apiVersion: 1

providers:
  - name: burnwatch
    type: file
    options:
      path: /etc/grafana/dashboards
