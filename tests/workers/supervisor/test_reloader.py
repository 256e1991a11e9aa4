import pytest

from passerby_workers.config.model import Config
from passerby_workers.process.meters import Meters
from passerby_workers.supervisor.reloading import Reloader

FIRST, SECOND, THIRD = (
    Config(cameras={}, tracking={"preset": preset}) for preset in ("balanced", "economy", "accurate")
)


@pytest.fixture
def applied():
    return []


@pytest.fixture
def edited_twice(tmp_path, applied):
    reloader = Reloader(tmp_path / "site.yaml", iter([FIRST, SECOND, THIRD]).__next__, applied.append, Meters())
    assert reloader.reload() and reloader.reload()
    return reloader


def test_edits_that_have_not_settled_are_undone_one_at_a_time(edited_twice, applied):
    for cause in "third", "second", "nothing is left to undo":
        edited_twice.roll_back(cause)
    assert applied == [SECOND, THIRD, SECOND, FIRST]
    assert (edited_twice.config, edited_twice.refusal) == (FIRST, "second")


def test_a_config_that_has_worked_is_never_undone(edited_twice):
    edited_twice.confirm()
    edited_twice.roll_back("later trouble")
    assert (edited_twice.config, edited_twice.refusal) == (THIRD, None)
