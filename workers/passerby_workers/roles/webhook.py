"""The process that posts to webhooks. Each has its own thread, so a slow receiver holds up no other."""

from functools import partial
from typing import Any

from passerby.errors import InputError
from passerby_workers.outputs.running import run_outputs
from passerby_workers.outputs.webhook import deliver
from passerby_workers.process.worker import Worker


def start(worker: Worker) -> None:
    outputs = {f"webhook:{name}": partial(deliver, hook) for name, hook in worker.config.webhooks.items()}
    cursors = {cursor.name: cursor for cursor in run_outputs(worker, outputs)}

    def answer(request: dict[str, Any]) -> dict[str, Any]:
        if request["do"] != "resend" or request["output"] not in cursors:
            raise InputError("the running site has no such webhook")
        cursors[request["output"]].resending.set()
        return {}

    worker.answer(answer)
