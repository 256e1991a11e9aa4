"""A real `passerby run`."""

import json
import os
import shutil
import signal
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import suppress

import psutil
from prometheus_client.parser import text_string_to_metric_families

from passerby_workers.store import Reader
from passerby_workers.transport import control
from passerby_workers.transport.addresses import Addresses
from support.command import PASSERBY

DRAWN = {"detector": {"model": "motion"}, "features": {"signature": "brownian"}}
"""Settings that need no model."""


def drawn_cameras(*names, seed=0, ahead_s=0):
    """The generated site, which carries on through restarts. `ahead_s` skips its empty beginning."""
    start = time.time() - ahead_s
    return {name: {"url": f"demo://{name}?seed={seed}&start={start:.3f}"} for name in names}


class Site:
    """Leaving the `with` block ends every process. Ports are free ones, and there is no web page unless asked for."""

    def __init__(self, folder, config, *arguments, environment=None, launcher=()):
        self.path, self.data_dir = folder / "site.yaml", folder / "data"
        self.config = {"metrics": {"listen": "127.0.0.1:0"}, "web": {"enabled": False}} | config
        self.process = None
        self._output = folder / "output.txt"
        self._command = [*launcher, *PASSERBY, "run", self.path, *arguments]
        self._environment = os.environ | (environment or {})
        folder.mkdir(parents=True, exist_ok=True)
        self.save()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, failure, *_):
        self.kill()
        assert failure or not self.logged("dropped a message that the matcher cannot handle"), self.output()

    def save(self):
        self.path.write_text(json.dumps(self.config, indent=1, ensure_ascii=False))

    def start(self, wait=True):
        with self._output.open("a") as output:
            self.process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=self._environment
            )
        if wait:
            # The first start on a machine compiles the kernels.
            self.wait_until_ready(timeout_s=240)
        return self

    def stop(self, sign=signal.SIGTERM):
        """Returns the exit status, once it is sure that no process was left behind."""
        tree = self.tree()
        self.process.send_signal(sign)
        status = self.process.wait(90)
        self.wait_for(lambda: not any(map(is_alive, tree)), "every process to end", running=False)
        return status

    def kill(self):
        if self.process is not None and self.process.poll() is None:
            self.stop(signal.SIGKILL)
        # A killed site cannot remove its sockets, which lie outside a data folder with a long path.
        shutil.rmtree(Addresses(self.data_dir).folder, ignore_errors=True)

    def tree(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def wait_for(self, condition, what="the condition", timeout_s=90, running=True):
        deadline = time.monotonic() + timeout_s
        while not (value := condition()):
            assert not running or self.process.poll() is None, f"it exited while waiting for {what}:\n{self.output()}"
            assert time.monotonic() < deadline, f"gave up waiting for {what}:\n{self.output()}"
            time.sleep(0.05)
        return value

    def wait_until_ready(self, timeout_s=90):
        def ready():
            with suppress(control.NotRunning, control.NoAnswer):
                return self.status()["ready"]

        self.wait_for(ready, "the site to be ready", timeout_s)

    def ask(self, role, do, **arguments):
        return control.ask(self.data_dir, role, {"do": do, **arguments})

    def status(self):
        return self.ask("supervisor", "status")

    def reload(self):
        self.save()
        return self.ask("supervisor", "reload")

    def pid(self, stage):
        return self.status()["stages"][stage]["pid"]

    def events(self, kind=None, after=0, **data):
        """From the log. `kind` lacks its prefix, and `data` are values that the event must hold."""
        with Reader(self.data_dir) as log:
            events = log.events(after, limit=10**9)
        return [
            event
            for event in events
            if kind in (None, event["type"].removeprefix("passerby.")) and data.items() <= event.get("data", {}).items()
        ]

    def head(self):
        with Reader(self.data_dir) as log:
            return log.head

    def open_tracks(self):
        with Reader(self.data_dir) as log:
            return set(log.open_tracks())

    def wait_for_event(self, kind, after=0, **data):
        return self.wait_for(lambda: self.events(kind, after, **data), f"{kind} {data}")[0]

    def output(self):
        return self._output.read_text()

    def logged(self, message):
        entries = [json.loads(line) for line in self.output().splitlines() if line.startswith("{")]
        return [entry for entry in entries if entry.get("message") == message]

    def get(self, path):
        """The status and text of an answer from the metrics port."""
        url = self.status()["addresses"]["metrics"].removesuffix("/metrics") + path
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as answer:
            with answer:
                return answer.code, answer.read().decode()

    def samples(self):
        return [
            sample for family in text_string_to_metric_families(self.get("/metrics")[1]) for sample in family.samples
        ]

    def metric(self, name, **labels):
        return total(self.samples(), name, **labels)


def total(samples, name, **labels):
    """The sum over the series of that name that have these labels."""
    return sum(
        each.value for each in samples if each.name == f"passerby_{name}" and labels.items() <= each.labels.items()
    )


def lost_tracks(events):
    """Each tracker numbers its tracks from 1, so one that never reached the log leaves a hole."""
    tracks = {event["data"]["track"] for event in events if event["type"] == "passerby.track.started"}
    runs = (track.split("-") for track in tracks)
    return {f"{run}-{earlier}" for run, number in runs for earlier in range(1, int(number))} - tracks


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
