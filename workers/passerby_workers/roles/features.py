"""Features: shots become signatures on their way from the trackers to the matcher."""

import time

from passerby.messages import Message, Shot
from passerby_workers.process.plan import after_features
from passerby_workers.process.worker import Worker
from passerby_workers.stages.features import features_stage
from passerby_workers.transport.ends import relay


def start(worker: Worker) -> None:
    stage = features_stage(worker.config.features, worker.config.device)

    def describe(message: Message) -> Message:
        if not isinstance(message, Shot):
            return message
        began = time.monotonic()
        (signature,) = stage.handle(message)
        worker.meters.count("signatures")
        worker.meters.observe("stage_seconds", time.monotonic() - began)
        return signature

    relay(worker, after_features(worker.host), describe)
