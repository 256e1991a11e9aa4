"""Labelled data on disk: MOTChallenge rows."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from passerby.errors import InputError
from passerby.evaluation.tracks import Rows, score_tracks

ROW = "frame,id,x,y,w,h"


def read_rows(path: Path) -> Rows:
    """MOTChallenge rows, cut to seven columns. The seventh is 1 where the file has six."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    rows: list[list[float]] = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = _cells(line)
        if any(cells) and not (not rows and cells[0].lower().lstrip("# ") == "frame"):
            rows.append(_row(cells, f"{path}, line {number}"))
    return np.array(rows, dtype=np.float64).reshape(-1, 7)


def _cells(line: str) -> list[str]:
    # Only one separator counts in a line, so that a decimal comma is refused and never splits a number in two.
    separator = next((mark for mark in ";\t," if mark in line.strip()), r"\s+")
    return [cell.strip().strip('"') for cell in re.split(separator, line.strip())]


def _row(cells: list[str], place: str) -> list[float]:
    if len(cells) < 6:
        raise InputError(f"{place}: a row needs six values, {ROW}, and this one has {len(cells)}")
    values = []
    for cell in [*cells[:6], *(cells[6:7] if any(cells[6:7]) else ["1"])]:
        try:
            values.append(float(cell))
        except ValueError:
            raise InputError(f"{place}: {cell[:20]!r} is not a number such as 12.5; rows are {ROW}") from None
    if not all(map(math.isfinite, values)):
        raise InputError(f"{place}: a value is not finite")
    if values[0] < 1 or not values[0].is_integer():
        raise InputError(f"{place}: frames are whole numbers from 1, not {cells[0]}")
    if min(values[4:6]) < 0:
        raise InputError(f"{place}: the width or height is negative")
    return values


def score_scene(truth: Path, results: Path) -> dict[str, Any]:
    """`score_tracks` of two folders that each hold one CAMERA.txt per camera, or of two such files."""
    if truth.is_dir():
        pairs = {path.stem: (path, results / path.name) for path in sorted(truth.glob("*.txt"))}
    else:
        pairs = {truth.stem: (truth, results / truth.name if results.is_dir() else results)}
    if not pairs:
        raise InputError(f"{truth} holds no CAMERA.txt with ground truth")
    return score_tracks(
        {camera: read_rows(true) for camera, (true, _) in pairs.items()},
        {camera: read_rows(reported) for camera, (_, reported) in pairs.items()},
    )
