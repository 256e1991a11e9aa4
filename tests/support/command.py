import subprocess
import sys

PASSERBY = [sys.executable, "-m", "passerby_workers"]


def passerby(*arguments, **options):
    """Run the command as a user would, to its end."""
    return subprocess.run([*PASSERBY, *map(str, arguments)], capture_output=True, text=True, timeout=240, **options)
