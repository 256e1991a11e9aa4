# yaml-language-server: $schema=schema.json
# The least that runs. Put in your cameras' addresses, then:
#   passerby check configs/minimal.yaml
#   passerby run configs/minimal.yaml
cameras:
  door:
    url: rtsp://192.0.2.10/sub
  hall:
    url: rtsp://192.0.2.11/sub
