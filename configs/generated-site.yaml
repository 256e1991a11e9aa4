# yaml-language-server: $schema=schema.json
# The demo's three cameras, to try any command or setting without a camera or a download.
cameras:
  entrance: {url: "demo://entrance"}
  hall: {url: "demo://hall"}
  yard: {url: "demo://yard"}

detector: {model: motion}
features: {signature: brownian}
