import os

os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.needs import missing

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage, crops and networks."""
    if not (SHARED / "data").is_dir():
        missing("needs the footage and networks in ../shared, which are not ours to distribute")
    return SHARED


@pytest.fixture
def models(shared, monkeypatch):
    monkeypatch.setenv("PASSERBY_MODELS", str(shared / "models"))
    return shared / "models"
