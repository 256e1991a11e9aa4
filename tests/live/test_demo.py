import json
import os
from datetime import datetime

import numpy as np

from passerby.boxes import overlaps
from passerby.evaluation.site import Site
from passerby_workers.store import Reader
from support.command import PASSERBY, passerby
from support.log import check_log
from support.terminal import on_terminal


def seconds(event):
    return datetime.fromisoformat(event["time"]).timestamp()


def true_people(events):
    """Who each track started on. The scene's clock starts a moment before its first frame is seen."""
    scene, first_seen = Site(0), min(map(seconds, events))

    def nearest(event, lead_s):
        truth = scene.truth(event["data"]["camera"], seconds(event) - first_seen + lead_s)
        box = np.array([event["data"]["box"]])
        return max(((overlaps(box, np.array([each.box])).item(), each.person) for each in truth), default=(0, None))

    starts = [event for event in events if event["type"] == "passerby.track.started"]
    fits = ([nearest(event, lead_s) for event in starts] for lead_s in np.arange(0, 5, 0.1))
    best = max(fits, key=lambda fit: sum(overlap for overlap, _ in fit))
    assert min(overlap for overlap, _ in best) > 0.3
    return {event["data"]["track"]: person for event, (_, person) in zip(starts, best, strict=True)}


def test_the_demo_needs_no_model_and_its_identities_agree_with_the_truth(tmp_path):
    result = passerby("demo", "--seconds", 30, "--keep", tmp_path, env=os.environ | {"PASSERBY_MODELS": str(tmp_path)})
    assert result.returncode == 0, result.stderr
    events = [json.loads(line) for line in result.stdout.splitlines()]
    check_log(events)
    assert "#login" not in result.stderr

    with Reader(tmp_path / "data") as log:
        people = true_people(events)
        pairs = {(people[visit.track], visit.identity) for visit in log.visits() if visit.identity}
    assert len(pairs) == len(dict(pairs)) == len({identity for _, identity in pairs}) >= 4
    moves = [event["data"] for event in events if event["type"] == "passerby.identity.moved"]
    assert sum(move["from"]["camera"] != move["camera"] for move in moves) >= 3


def test_on_a_terminal_it_speaks_in_sentences_until_ctrl_c(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    status, shown = on_terminal([*PASSERBY, "demo"], interrupt_at="person 1 is new", env=environment)
    assert (status, "events=30 days" in shown, "{" in shown) == (0, True, False), shown
    assert list(tmp_path.iterdir()) == []
