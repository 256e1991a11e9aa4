"""Scoring a folder of result rows against a scene: IDF1, and hand-overs where the scene has them."""

import json
from collections import Counter
from pathlib import Path

from passerby.boxes import overlaps
from passerby.evaluation.tracks import MATCHING_OVERLAP, Rows, corners_of, score_tracks
from passerby_workers.adapters.datasets import read_rows


def score_results(scene: Path, results: Path) -> dict[str, float]:
    facts = json.loads(path.read_text()) if (path := scene / "scene.json").exists() else {}
    overlap, truth = (
        facts.get("overlap", MATCHING_OVERLAP),
        {path.stem: read_rows(path) for path in scene.glob("*.txt")},
    )
    scores = score_tracks(truth, {camera: read_rows(results / f"{camera}.txt") for camera in truth}, overlap)
    figures = {"IDF1": round(scores["idf1"], 1), "people": scores["people"]}
    if "handovers" in facts:
        before, after = (
            _ids_of(read_rows(scene / name), read_rows((results / name).with_suffix(".txt")), overlap)
            for name in facts["handovers"]
        )
        holders = Counter([*before.values(), *after.values()])
        kept = [person for person, number in after.items() if before.get(person) == number]
        figures["hand-overs right"] = sum(holders[after[person]] == 2 for person in kept)
        figures["hand-overs wrong"] = sum(after[person] in before.values() for person in after.keys() - kept)
    return figures


def _ids_of(truth: Rows, reported: Rows, overlap: float) -> dict[float, float]:
    """The number that each person has most often."""
    votes: dict[float, Counter[float]] = {}
    for row in truth:
        seen = reported[reported[:, 0] == row[0]]
        shared = overlaps(corners_of(row[None]), corners_of(seen))[0]
        if shared.max(initial=0) >= overlap:
            votes.setdefault(row[1], Counter())[seen[shared.argmax(), 1]] += 1
    return {person: max(counts, key=counts.__getitem__) for person, counts in votes.items()}
