"""A small volume of its own, which only the commands that are run through it can see."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.command import PASSERBY
from support.needs import missing, program


class Volume:
    def __init__(self, path, holder):
        self.path = path
        self.launcher = [program("nsenter"), f"--target={holder}", "--user", "--mount", "--preserve-credentials"]

    def run(self, *command):
        return subprocess.run([*self.launcher, *map(str, command)], capture_output=True, text=True, timeout=240)

    def passerby(self, *arguments):
        return self.run(*PASSERBY, *arguments)

    def shell(self, script):
        done = self.run("sh", "-c", f"cd '{self.path}' && {script}")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fill(self):
        self.shell("{ cat /dev/zero >> filler || true; }")


@contextmanager
def small_volume(path: Path, size):
    path.mkdir()
    mount = ["sh", "-c", 'mount -t tmpfs -o "size=$1" none "$0" && echo mounted && read -r _', path, size]
    command = [program("unshare"), "--map-root-user", "--mount", *mount]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        if not holder.stdout.readline():
            missing("needs user namespaces, to mount a small volume")
        yield Volume(path, holder.pid)
