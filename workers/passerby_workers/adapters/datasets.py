"""Labelled data on disk: MOTChallenge rows, and crops of people."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from passerby.errors import InputError
from passerby.evaluation.ranking import Indices
from passerby.evaluation.tracks import Rows, score_tracks
from passerby.pictures import Pixels

ROW = "frame,id,x,y,w,h"
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm"}

_HEADER = re.compile(r"[^,]*(id|track)[^,]*,[^,]*(x|left)[^,]*,[^,]*(y|top)[^,]*,[^,]*w[^,]*,[^,]*h", re.IGNORECASE)
_MARKET_NOBODY = re.compile(r"-1_c|0000_c\d+s\d", re.IGNORECASE)  # Market-1501's junk and distractors
_MARKET_NAME = re.compile(r"(\d+)_c(\d+)", re.IGNORECASE)
_CAMERA_NAME = re.compile(r"(?:^|[_-])c(?:am(?:era)?)?_?(\d+)(?:[_s-]|$)", re.IGNORECASE)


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
        if not rows and cells[0].lower().lstrip("# ").startswith("frame"):
            if not _HEADER.match(",".join(cells[1:])):
                raise InputError(f"{path}, line {number}: the columns must be {ROW}, in that order")
        elif any(cells):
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


@dataclass(frozen=True, slots=True)
class People:
    """A crop per path, with the number of its person and its camera. Unknown cameras are all 0."""

    paths: list[Path]
    people: Indices
    cameras: Indices


def read_people(folder: Path) -> People:
    """Crops named as in Market-1501 (`0007_c2...`), or one folder per person, whose names may give cameras (`c2_`)."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if paths := _pictures_in(folder):
        labels = [_market_label(path) for path in paths if not _MARKET_NOBODY.match(path.name)]
    else:
        owners = [owner for owner in sorted(folder.iterdir()) if owner.is_dir() and not owner.name.startswith(".")]
        if "bounding_box_test" in [owner.name for owner in owners]:
            raise InputError(f"{folder} holds several sets: name one, such as {folder / 'bounding_box_test'}")
        labels = [_Label(path, owner.name, _camera_of(path)) for owner in owners for path in _pictures_in(owner)]
    people, cameras = [label.person for label in labels], [label.camera for label in labels]
    if len(set(people)) < 2:
        raise InputError(f"{folder} needs crops of two people or more: PERSON_cCAMERA_N.jpg, or a folder for each")
    numbers = np.zeros(len(labels), np.intp) if None in cameras else np.array(cameras)
    return People([label.path for label in labels], np.unique(people, return_inverse=True)[1], numbers)


class _Label(NamedTuple):
    path: Path
    person: str
    camera: int | None


def _pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in PICTURE_SUFFIXES)


def _market_label(path: Path) -> _Label:
    if not (name := _MARKET_NAME.match(path.name)):
        raise InputError(f"{path} is neither named as PERSON_cCAMERA_N nor in a person's folder")
    return _Label(path, f"{int(name[1]):09d}", int(name[2]))


def _camera_of(path: Path) -> int | None:
    return int(name[1]) if (name := _CAMERA_NAME.search(path.stem)) else None


def read_crop(path: Path) -> Pixels:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not data.size or (crop := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
        raise InputError(f"{path} is not a picture that can be decoded")
    return np.asarray(crop)
