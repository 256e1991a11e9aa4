"""People as the features stage would report them."""

import time

import numpy as np

from passerby.messages import Presence, Sighting, Signature, TrackEnded, TrackStarted

BOX = (0.4, 0.2, 0.5, 0.8)
NOW = time.time() - 3600


def picture_of(person):
    return f"<picture of {person}>".encode() * 20


def sighted(person, track, camera, start, ends=True, origin=NOW):
    """Four seconds in view, with a shot a second."""
    look = np.random.default_rng(person).normal(size=128)
    messages = [TrackStarted(camera, origin + start, track, BOX)]
    for second in range(5):
        seen = origin + start + second
        vector = look + np.random.default_rng([person, start, second]).normal(0, 0.2, 128)
        vector = (vector / np.linalg.norm(vector)).astype(np.float32)
        messages += [
            Presence(camera, seen, (Sighting(track, BOX, 1, False),)),
            Signature(camera, seen, track, BOX, 1, "test", False, vector, picture_of(person)),
        ]
    return [*messages, TrackEnded(camera, seen, track, BOX, "left")] if ends else messages
