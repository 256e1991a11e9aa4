import pytest

from passerby_workers.store import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "data", durable=False) as opened:
        yield opened
