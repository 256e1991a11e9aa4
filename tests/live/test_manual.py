"""The manual's examples, as written, against a running site whose cameras are generated."""

import subprocess
import sys

import pytest

from passerby_workers.store import Reader
from support.command import passerby
from support.manual import ROOT, blocks, commands
from support.sites import DRAWN, Site, drawn_cameras

# Others name example cameras or files, need a terminal, or never end, and have tests of their own.
RUNNABLE = ("check", "status", "visits", "topology", "backup", "erase")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    cameras = drawn_cameras("entrance", "hall", "yard", ahead_s=20)
    cameras["door"] = cameras.pop("entrance")
    with Site(tmp_path_factory.mktemp("manual"), {"cameras": cameras} | DRAWN) as site:
        site.wait_for_event("identity.moved")
        yield site


@pytest.mark.parametrize("page", ["README.md", "docs/events.md"])
def test_a_subscriber_prints_events(site, page):
    [code] = [code for code in blocks("python", [ROOT / page]) if "subscribe(" in code]
    with subprocess.Popen([sys.executable, "-uc", code], cwd=site.path.parent, stdout=subprocess.PIPE) as subscriber:
        line = subscriber.stdout.readline()
        subscriber.kill()
    assert int(line.split()[0]) > 0


def test_the_example_consumer_ends_with_our_table(site):
    [code] = [code for code in blocks("python", [ROOT / "docs/events.md"]) if "def apply" in code]
    exec(code, example := {})

    def agrees():
        with Reader(site.data_dir) as log:
            events, ours = log.events(limit=10**6), {(visit.track, visit.identity) for visit in log.visits()}
        visits = {}
        for event in events:
            example["apply"](visits, event)
        theirs = {(track, int(part["identity"] or 0) or None) for track, parts in visits.items() for part in parts}
        return theirs == ours

    # A commit may fall between the two reads.
    assert site.wait_for(agrees, "the tables to agree", timeout_s=5)


@pytest.mark.parametrize("arguments", [each for each in commands("passerby") if each[0] in RUNNABLE], ids=" ".join)
def test_a_command_runs(site, arguments):
    with Reader(site.data_dir) as log:
        someone = next(visit.identity for visit in log.visits() if visit.identity)
    run = passerby(*(someone if word.isdigit() else word for word in arguments), cwd=site.path.parent)
    assert (run.returncode, bool(run.stdout)) == (0, True), run.stderr
