import subprocess
import sys
from importlib import import_module

import pytest
import typer

from passerby_workers.cli.main import COMMANDS
from support.command import passerby

NAMES = [name for commands in COMMANDS.values() for name in commands]


def test_help_lists_every_command():
    listed = passerby("--help").stdout.split()
    assert [name for name in NAMES if name not in listed] == []


@pytest.mark.parametrize("name", NAMES)
def test_every_listed_command_exists_and_says_what_it_does(name):
    assert typer.main.get_command(import_module(f"passerby_workers.cli.{name}").app).help


def test_a_misspelt_command_gets_a_suggestion():
    run = passerby("analyse")
    assert (run.returncode, "analyze" in run.stderr) == (2, True)


def test_no_commands_help_waits_for_the_kernels():
    code = f"import sys, {', '.join(f'passerby_workers.cli.{name}' for name in NAMES)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numba", "openvino"}.isdisjoint(loaded)


def test_importing_the_packages_loads_nothing_heavy():
    code = "import sys, passerby, passerby_workers.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"numba", "cv2", "openvino", "av", "zmq"}.isdisjoint(loaded)
