# yaml-language-server: $schema=schema.json
# A shop with four cameras. It needs CAMERA_PASSWORD and MQTT_PASSWORD in the environment.
# Every key is in docs/configuration.md.
data_dir: data

cameras:
  entrance:
    url: rtsp://192.0.2.10/Streaming/Channels/102   # the sub-stream, which is far cheaper to decode
    username: viewer
    password: ${CAMERA_PASSWORD}
    lines:
      door: [[0.2, 0.7], [0.8, 0.7]]   # points are [x, y], as fractions of the picture
    masks:
      - [[0, 0], [0.2, 0], [0.2, 0.5], [0, 0.5]]   # the street, seen through the window
  aisle:
    url: rtsp://192.0.2.11/cam/realmonitor?channel=1&subtype=1
    username: viewer
    password: ${CAMERA_PASSWORD}
    rotate: 90   # mounted on its side
    ignore:
      - [[0.7, 0.1], [0.9, 0.1], [0.9, 0.5], [0.7, 0.5]]   # a poster of a person
  till:
    url: rtsp://192.0.2.12/sub
    username: viewer
    password: ${CAMERA_PASSWORD}
    zones:
      queue: [[0.1, 0.5], [0.6, 0.5], [0.6, 1], [0.1, 1]]
  stock room:
    url: http://192.0.2.13/video.mjpg

tracking:
  preset: balanced

matching:
  remember: 4 h
  links:
    - between: [entrance, stock room]
      min_travel: 10s

retention:
  events: 30 days
  signatures: 24 h
  size: 10 GB

mqtt:
  url: mqtt://192.0.2.2:1883
  username: passerby
  password: ${MQTT_PASSWORD}
