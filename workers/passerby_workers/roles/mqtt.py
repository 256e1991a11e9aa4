"""The process that publishes to an MQTT broker."""

from passerby_workers.outputs.mqtt import Publisher
from passerby_workers.outputs.running import run_outputs
from passerby_workers.process.worker import Worker


def start(worker: Worker) -> None:
    assert worker.config.mqtt
    publisher = Publisher(worker.config, worker.config.mqtt)
    worker.on_change(lambda: setattr(publisher, "config", worker.config))
    run_outputs(worker, {"mqtt": publisher.deliver})
