# Copy this to config/site.yaml. A password may be "${NAME}", with a line NAME=... in .env beside compose.yaml.
data_dir: /var/lib/passerby/data
cameras: {}
# Every address of the container. compose.yaml decides what the host exposes.
web:
  listen: 0.0.0.0:8480
metrics:
  listen: 0.0.0.0:9480
