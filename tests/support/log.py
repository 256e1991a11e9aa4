"""Writing events by hand, as the matcher would."""

import json
from importlib.resources import files

from jsonschema import Draft202012Validator

from passerby.messages import Event

BOX = [0.1, 0.2, 0.3, 0.8]
SCHEMA = Draft202012Validator(json.loads((files("passerby_workers") / "events.schema.json").read_text()))


def commit(store, *changes):
    with store.transaction():
        return store.write(changes, 0)


def happened(kind, time, track, identity=None, camera="door", **more):
    return Event(kind, time, identity, {"camera": camera, "track": track, "box": BOX, **more})


def visit(track, identity, start, end, camera="door", came_from=None):
    """The events of one track, which stays open if `end` is None."""
    events = [happened("track.started", start, track, camera=camera)]
    if came_from:
        origin = dict(zip(("camera", "track"), came_from, strict=True))
        events.append(happened("identity.moved", start, track, identity, camera, transit_s=2, **{"from": origin}))
    elif identity:
        events.append(happened("identity.new", start, track, identity, camera))
    if end is not None:
        events.append(happened("track.ended", end, track, identity, camera, reason="left"))
    return events


def check_log(events):
    """What holds for every whole log of a stopped site: the schema, no gaps, an end for every start, no id reused."""
    for event in events:
        SCHEMA.validate(event)
    assert [int(event["sequence"]) for event in events] == list(range(1, len(events) + 1))
    started, ended = (
        sorted(event["data"]["track"] for event in events if event["type"] == f"passerby.track.{kind}")
        for kind in ("started", "ended")
    )
    assert started == ended == sorted(set(started))
    new = [event["subject"] for event in events if event["type"] == "passerby.identity.new"]
    assert len(new) == len(set(new))
