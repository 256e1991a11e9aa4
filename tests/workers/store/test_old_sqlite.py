"""RHEL 9 and its rebuilds have SQLite 3.34."""

import os
import subprocess
import sys

from support.manual import ROOT
from support.needs import missing

# This Python was built for a later SQLite, and names functions of it that Passerby never calls.
TESTS_ON_IT = """
import os, sys
usual = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_LAZY)
import sqlite3
sys.setdlopenflags(usual)
assert sqlite3.sqlite_version_info[:2] == (3, 34), sqlite3.sqlite_version
import pytest
sys.exit(pytest.main(sys.argv[1:]))
"""


def test_the_store_works_on_sqlite_3_34(tmp_path):
    if not (library := os.environ.get("PASSERBY_OLD_SQLITE")):
        missing("needs PASSERBY_OLD_SQLITE to name a libsqlite3.so of version 3.34")
    (tmp_path / "libsqlite3.so.0").symlink_to(library)
    tests = ["stages/test_one_truth.py", "store/test_samples.py", "store/test_pruning.py", "cluster/test_spool.py"]
    run = subprocess.run(
        [
            sys.executable,
            "-c",
            TESTS_ON_IT,
            "-k",
            "not command and not renaming",
            f"--basetemp={tmp_path / 'runs'}",
            *tests,
        ],
        cwd=ROOT / "tests/workers",
        env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "PASSERBY_SEEDS": "0:2"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
