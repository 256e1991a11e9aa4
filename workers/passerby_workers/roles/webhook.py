"""The process that posts to webhooks. Each has its own thread, so a slow receiver holds up no other."""

from functools import partial

from passerby_workers.outputs.running import run_outputs
from passerby_workers.outputs.webhook import deliver
from passerby_workers.process.worker import Worker


def start(worker: Worker) -> None:
    run_outputs(worker, {f"webhook:{name}": partial(deliver, hook) for name, hook in worker.config.webhooks.items()})
