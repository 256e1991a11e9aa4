global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  # The rules expect this job name. List the hub and every edge under it.
  - job_name: passerby
    static_configs:
      - targets: ["passerby:9480"]
