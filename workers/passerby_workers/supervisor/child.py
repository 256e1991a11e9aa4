"""One job's process, through all its restarts."""

import logging
import math
import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from passerby_workers.process import logs
from passerby_workers.process.heartbeat import REFUSED, Heartbeat
from passerby_workers.process.loop import Loop
from passerby_workers.process.meters import Readings
from passerby_workers.process.plan import Job

log = logging.getLogger(__name__)

# A worker that is silent and uses no processor time is frozen. One that is working may only be slow.
FROZEN_S = 4.0
HUNG_S = 60.0
SLOWEST_START_S = 900.0
SLOWEST_STOP_S = 10.0
BACKOFF_S = (0.0, 0.5, 1.0, 2.0)
REFUSED_BACKOFF_S = 5.0
STEADY_S = 30.0
HOPELESS_CRASHES = 3
RECENT_BEATS = 11
LONGEST_LINE = 2**16


class Child:
    """`lock` stays open in the process, so the site counts as running until its last process has gone."""

    def __init__(
        self, name: str, job: Job, loop: Loop, data_dir: Path, lock: int, write_log: Callable[[logs.Entry], None]
    ) -> None:
        self.name, self.job = name, job
        self.restarts = 0
        self.beat: Heartbeat | None = None
        self.recent: deque[tuple[float, Readings]] = deque(maxlen=RECENT_BEATS)
        self.refusal: str | None = None
        """Why it could not use its config, when it last ended."""
        self.has_been_ready = False
        self._loop, self._data_dir, self._lock, self._write_log = loop, data_dir, lock, write_log
        self._process: subprocess.Popen[bytes] | None = None
        self._failures = self._crashes = 0
        self._start_at = self._started = self._heard = self._worked = 0.0
        self._stop_by = math.inf
        self._cpu_s = 0.0
        self._was_frozen = False
        self._unread = b""

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    @property
    def problem(self) -> str | None:
        """None while all is well."""
        if self._process is None:
            return self.refusal or "restarting"
        if self.beat is None or not self.beat.ready:
            return "starting"
        if time.monotonic() - self._heard > FROZEN_S:
            return "not answering"
        return "stopping" if self._stop_by < math.inf else self.beat.problem

    def hear(self, beat: Heartbeat) -> None:
        self.beat, self._heard = beat, time.monotonic()
        if beat.ready:
            self.has_been_ready, self.refusal = True, None
            self.recent.append((self._heard, beat.readings))

    def start_if_due(self) -> None:
        if self._process is not None or time.monotonic() < self._start_at:
            return
        # In a process group of its own, a worker is spared the terminal's Ctrl-C, and is stopped in its turn.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "passerby_workers.roles", self.name, self._data_dir],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[self._lock],
            process_group=0,
        )
        self._started = self._heard = self._worked = time.monotonic()
        self._stop_by, self._cpu_s, self._was_frozen = math.inf, 0.0, False
        self._loop.watch_file(self._output, self._read_output)

    def stop(self) -> None:
        if self._process is not None and self._stop_by == math.inf:
            self._stop_by = time.monotonic() + SLOWEST_STOP_S
            self._process.terminate()

    def kill(self) -> None:
        if self._process is not None:
            self._stop_by = 0.0
            self._process.kill()

    def check_health(self) -> None:
        now = time.monotonic()
        if self._process is None:
            return
        if now > self._stop_by:
            self._process.kill()
        if now - self._heard < FROZEN_S / 3:
            self._worked = self._heard
            return
        with suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            cpu_s, state = sum(process.cpu_times()[:2]), process.status()
            if (self._cpu_s and cpu_s > self._cpu_s) or state in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
                self._worked = now
            self._cpu_s = cpu_s
        patience_s = HUNG_S if self.beat and self.beat.ready else SLOWEST_START_S
        if now - max(self._worked, self._heard) > FROZEN_S or now - self._heard > patience_s:
            log.error("a worker stopped answering", extra={"worker": self.name})
            self._was_frozen = True
            self._process.kill()

    def excuse_silence(self) -> None:
        """The supervisor itself was held up, and so heard nothing."""
        self._heard = time.monotonic()

    @property
    def _output(self) -> int:
        assert self._process and self._process.stdout
        return self._process.stdout.fileno()

    def _read_output(self) -> None:
        data = os.read(self._output, LONGEST_LINE)
        *lines, self._unread = (self._unread + data).split(b"\n")
        if not data or len(self._unread) > LONGEST_LINE:
            lines, self._unread = [*lines, self._unread], b""
        for entry in map(logs.from_worker, filter(bytes.strip, lines)):
            if "refusal" in entry:
                self.refusal = str(entry["refusal"])
            else:
                self._write_log({"stage": self.name} | entry)
        if not data:
            self._reap()

    def _reap(self) -> None:
        """The end of its output is the end of the process."""
        assert self._process
        self._loop.forget(self._output)
        with self._process as process:
            status = process.wait()
        self._process, self.beat = None, None
        self.recent.clear()
        self._crashes += status == 1
        if not self.has_been_ready and self._crashes >= HOPELESS_CRASHES:
            self.refusal = f"{self.name} crashes each time that it starts; the log above has the cause"
        elif status != REFUSED:
            self.refusal = None
        if self._stop_by < math.inf:
            return
        now = time.monotonic()
        self._failures = 0 if now - self._started > STEADY_S else self._failures
        pause_s = REFUSED_BACKOFF_S if self.refusal else BACKOFF_S[min(self._failures, len(BACKOFF_S) - 1)]
        # Finding out that it was frozen has already taken longer than any pause.
        self._start_at = now if self._was_frozen else now + pause_s
        self._failures += 1
        self.restarts += 1
        if self.has_been_ready or not self.refusal:
            cause = self.refusal or (signal.strsignal(-status) if status < 0 else f"exit status {status}")
            log.error("a worker ended and will be restarted", extra={"worker": self.name, "cause": cause})
