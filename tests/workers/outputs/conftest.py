from contextlib import closing, contextmanager
from threading import Event, Thread

import pytest

from passerby_workers.outputs.cursor import Cursor
from passerby_workers.store import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "data", durable=False) as store:
        yield store


@pytest.fixture
def running(store):
    """Runs an output on the store for the length of a `with` block, and gives its cursor."""

    @contextmanager
    def run(deliver):
        with closing(Cursor(store.path.parent, "webhook:crm", Event())) as cursor:
            thread = Thread(target=deliver, args=(cursor,))
            thread.start()
            try:
                yield cursor
            finally:
                cursor.stopping.set()
                thread.join()

    return run
