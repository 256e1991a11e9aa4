apiVersion: 1
providers:
  - name: Passerby
    type: file
    options:
      path: /etc/grafana/dashboards
