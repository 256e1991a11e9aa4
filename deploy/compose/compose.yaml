name: passerby

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  passerby:
    <<: *service
    image: passerby:0.1.0
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    env_file:
      - path: .env
        required: false
    read_only: true
    init: true
    stop_grace_period: 60s
    ulimits:
      core: 0
    tmpfs: [/tmp]
    ports: ["127.0.0.1:8480:8480"]
    volumes:
      # The folder and not the file, which is replaced whenever the web page saves it.
      - ./config:/etc/passerby
      - passerby:/var/lib/passerby

  prometheus:
    <<: *service
    image: prom/prometheus:v2.53.0
    read_only: true
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:11.1.0
    depends_on: [prometheus]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put GRAFANA_PASSWORD in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/site.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  passerby:
  prometheus:
  grafana:
