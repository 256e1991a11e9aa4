import os
import subprocess
import sys

from support.command import passerby

KERNEL = "import numba\n@numba.njit(cache=True)\ndef one():\n    return 1\nprint(one())"


def test_any_command_clears_cache_files_that_a_power_cut_emptied(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def compute():
        return subprocess.run([sys.executable, tmp_path / "kernel.py"], env=environment, capture_output=True).stdout

    assert compute() == b"1\n"
    [index], [code] = (list(tmp_path.rglob(pattern)) for pattern in ("*.nbi", "*.nbc"))
    index.write_bytes(b"")
    passerby("check", "--help", env=environment)
    assert code.exists()
    assert compute() == b"1\n"
