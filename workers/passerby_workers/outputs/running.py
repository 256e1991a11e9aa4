"""Outputs as threads of a worker."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from threading import Event

from passerby_workers.outputs.cursor import Cursor
from passerby_workers.process.worker import Worker
from passerby_workers.store import Reader

CATCH_UP_S = 4.0
LAST_DELIVERY_S = 1.5


def run_outputs(worker: Worker, outputs: Mapping[str, Callable[[Cursor], None]]) -> list[Cursor]:
    """Each is called with its cursor, and runs until that is stopping."""
    data_dir, stopping = worker.config.data_dir, Event()
    cursors = [Cursor(data_dir, name, stopping) for name in outputs]

    def work(cursor: Cursor) -> None:
        with closing(cursor):
            outputs[cursor.name](cursor)

    def report() -> None:
        for cursor in cursors:
            worker.details[cursor.name] = state = cursor.state() | {"set_aside": cursor.set_aside}
            worker.meters.set("output_up", int(cursor.error is None), cursor.name)
            worker.meters.set("output_backlog", state["backlog"], cursor.name)
            worker.meters.set("output_failures", cursor.failures, cursor.name)
            worker.meters.set("output_set_aside", cursor.refusals, cursor.name)

    def finish() -> None:
        """The trackers have stopped by now, and their last events go to every receiver that is taking any."""
        with Reader(data_dir) as log:
            last = log.head
        worker.linger(lambda: all(each.error or each.position >= last for each in cursors), CATCH_UP_S)
        stopping.set()
        deadline = time.monotonic() + LAST_DELIVERY_S
        for thread, cursor in zip(threads, cursors, strict=True):
            thread.join(max(deadline - time.monotonic(), 0))
            # A receiver that hangs must not keep the position from being stored.
            cursor.save()

    threads = [worker.thread(partial(work, cursor)) for cursor in cursors]
    worker.on_beat(report)
    worker.on_stop(finish)
    return cursors
