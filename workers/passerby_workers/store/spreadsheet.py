"""Visits as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from passerby_workers.store.reader import VISITS_PER_QUERY, Visit


@lru_cache(maxsize=1024)
def _as_text(cell: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def visits_csv(visits: Iterable[Visit]) -> Iterator[str]:
    """The header, then many rows at a time."""
    yield "identity,camera,start,end,duration_s,track\r\n"
    rows = (
        (identity, _as_text(camera), start, end, duration_s, track if track[:1].isalnum() else _as_text(track))
        for identity, camera, start, end, duration_s, track, _ in visits
    )
    while batch := list(islice(rows, VISITS_PER_QUERY)):
        csv.writer(text := io.StringIO()).writerows(batch)
        yield text.getvalue()
