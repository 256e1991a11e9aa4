"""An output as a thread of a worker."""

from collections.abc import Callable
from contextlib import closing

from passerby_workers.outputs.cursor import Cursor
from passerby_workers.worker import Worker

LAST_DELIVERY_S = 1.5


def run_output(worker: Worker, name: str, deliver: Callable[[Cursor], None]) -> None:
    """`deliver` runs until the worker is stopping."""
    cursor = Cursor(worker.config.data_dir, name, worker.stopping)

    def work() -> None:
        with closing(cursor):
            deliver(cursor)

    def report() -> None:
        worker.details[name] = state = cursor.state()
        worker.meters.set("output_backlog", state["backlog"], name)
        worker.meters.set("output_failures", cursor.failures, name)

    def finish() -> None:
        thread.join(LAST_DELIVERY_S)
        # A receiver that hangs must not keep the position from being stored.
        cursor.save()

    thread = worker.thread(work)
    worker.on_beat(report)
    worker.on_stop(finish)
