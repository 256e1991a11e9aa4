import threading
from contextlib import contextmanager

import pytest

from passerby.errors import InputError
from passerby_workers.process.loop import Loop
from passerby_workers.transport import control
from passerby_workers.transport.addresses import Addresses


@contextmanager
def answering(data_dir, answerer):
    addresses, done = Addresses(data_dir), threading.Event()
    addresses.prepare()
    with Loop("supervisor", addresses) as loop:
        loop.answer(answerer)
        thread = threading.Thread(target=loop.run_until, args=[done.is_set])
        thread.start()
        try:
            yield
        finally:
            loop.soon(done.set)
            thread.join()
    addresses.remove()


def halve(request):
    if request["number"] % 2:
        raise InputError("that is odd")
    return {"half": request["number"] // 2}


def test_answers_refusals_and_bad_requests_all_come_back(tmp_path):
    with answering(tmp_path, halve):
        with pytest.raises(InputError, match=r"^that is odd$"):
            control.ask(tmp_path, "supervisor", {"number": 3})
        with pytest.raises(InputError, match="could not answer"):
            control.ask(tmp_path, "supervisor", {})
        assert control.ask(tmp_path, "supervisor", {"number": 8}) == {"half": 4}


def test_a_stage_that_is_down_is_not_mistaken_for_a_stopped_site(tmp_path):
    with answering(tmp_path, halve), pytest.raises(control.NoAnswer):
        control.ask(tmp_path, "match", {}, timeout_s=0.1)
    with pytest.raises(control.NotRunning):
        control.ask(tmp_path, "match", {})
