# The hub and every edge read this file, and take up a change without a restart.
data_dir: /var/lib/passerby/data
cameras:
  # Only edges are given the cameras' secret, so the hub needs the empty default.
  door: {url: "rtsp://192.0.2.10/sub", username: viewer, password: "${CAMERA_PASSWORD:-}"}
  hall: {url: "rtsp://192.0.2.11/sub", username: viewer, password: "${CAMERA_PASSWORD:-}"}
  yard: {url: "rtsp://192.0.2.12/sub", username: viewer, password: "${CAMERA_PASSWORD:-}"}
cluster:
  servers: ["tls://nats-0.nats:4222", "tls://nats-1.nats:4222", "tls://nats-2.nats:4222"]
  edges: ${EDGES}
  username: ${NATS_USERNAME}
  password: ${NATS_PASSWORD}
  ca_file: ../passerby-tls/ca.crt
web:
  listen: 0.0.0.0:8480
metrics:
  listen: 0.0.0.0:9480
