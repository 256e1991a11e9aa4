"""The site as a whole: its health, visits, counts, camera links and error rates."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from passerby.errors import InputError
from passerby_workers.config.moments import parse_period
from passerby_workers.store import Visit
from passerby_workers.store.spreadsheet import visits_csv
from passerby_workers.web.site import TheLog, TheSite

router = APIRouter(tags=["Site"])

MOST_STEPS = 1500
Moment = Annotated[str | None, Query(description="ISO 8601, or a duration back from now such as `2h`.")]


class Csv(StreamingResponse):
    media_type = "text/csv"


def _chosen_visits(
    log: TheLog, since: Moment = None, until: Moment = None, camera: str | None = None, identity: int | None = None
) -> Iterator[Visit]:
    return log.visits(*parse_period(since, until), camera, identity)


ChosenVisits = Annotated[Iterator[Visit], Depends(_chosen_visits)]


@router.get("/status")
def status(site: TheSite) -> dict[str, Any]:
    """What `passerby status` shows: readiness, load, each camera's rates, each process, and the outputs' backlogs."""
    return site.ask("supervisor", "status")


@router.get("/visits")
def visits(chosen: ChosenVisits, limit: Annotated[int, Query(ge=1, le=100_000)] = 1000) -> list[dict[str, Any]]:
    """The first `limit` visits that overlap the period, oldest first, with every correction applied."""
    return [visit._asdict() for visit in islice(chosen, limit)]


@router.get("/visits.csv", response_class=Csv)
def visits_as_csv(chosen: ChosenVisits) -> Csv:
    """Every visit that overlaps the period, safe to open in a spreadsheet."""
    return Csv(visits_csv(chosen), headers={"Content-Disposition": 'attachment; filename="visits.csv"'})


@router.get("/counts")
def counts(
    log: TheLog,
    since: Moment = "24h",
    until: Moment = None,
    step_s: Annotated[int, Query(ge=60, le=366 * 86_400, multiple_of=60)] = 3600,
) -> list[dict[str, Any]]:
    """Per step, camera and place: the `total` of each type of event, and the sum of its dwell or transit `seconds`.

    Steps count from `since`. One that is not a whole minute, as a duration is not, goes back to the hour for steps of
    whole hours, and otherwise to the minute.
    """
    start, end = parse_period(since or "24h", until)
    assert start
    end = end or datetime.now(UTC)
    if (end - start).total_seconds() / step_s > MOST_STEPS:
        raise InputError(f"that is over {MOST_STEPS} steps: shorten the period, or lengthen step_s")
    if start.timestamp() % 60 and step_s % 3600 == 0:
        start = start.replace(minute=0)
    return [tally._asdict() for tally in log.tallies(start, end, step_s)]


@router.get("/topology")
def topology(site: TheSite) -> dict[str, Any]:
    """The links between cameras, learned or declared, with `trips` each way and a typical travel time."""
    return site.ask("match", "topology")


def error_rate_bound(wrong: int, judged: int) -> float:
    """The upper end of Wilson's 95 % interval, so that three good links do not pass for a perfect site."""
    z, rate = 1.96, wrong / judged
    spread = z * math.sqrt(rate * (1 - rate) / judged + (z / (2 * judged)) ** 2)
    return min((rate + z * z / (2 * judged) + spread) / (1 + z * z / judged), 1.0)


@router.get("/error-rates")
def error_rates(log: TheLog) -> list[dict[str, Any]]:
    """Per pair of cameras, the links that operators confirmed or split. The true rate is likely `at_most`."""
    return [
        pair | {"rate": pair["wrong"] / pair["judged"], "at_most": error_rate_bound(pair["wrong"], pair["judged"])}
        for pair in log.verdicts()
    ]
