"""Line plots as files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from passerby.errors import InputError
from passerby.evaluation.following import FollowScore
from passerby.evaluation.ranking import Ranking

# Names are the user's text, not formulas. A fixed salt and no date make the same plot the same file.
_STYLE = {"text.parse_math": False, "svg.hashsalt": "passerby", "svg.fonttype": "none", "font.size": 9}


@contextmanager
def panels(path: Path, count: int) -> Iterator[list[Axes]]:
    """Yields axes, three to a row, and then saves them in the format that the suffix names."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        columns, rows = min(count, 3), -(-count // 3)
        figure = Figure(figsize=(1.5 + 3.5 * columns, 3.4 * rows), layout="constrained")
        yield [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        try:
            figure.savefig(path, dpi=130, metadata={"Date": None} if path.suffix.lower() == ".svg" else None)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error


def _finish(axes: Axes, title: str, across: str, up: str, names: list[str]) -> None:
    axes.set(title=title, xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    axes.legend(axes.lines, names, fontsize=8)


def plot_cmc(path: Path, rankings: Mapping[str, Mapping[str, Ranking]]) -> None:
    """A panel for each title, with a curve for each name."""
    with panels(path, len(rankings)) as all_axes:
        for axes, (title, curves) in zip(all_axes, rankings.items(), strict=True):
            for ranking in curves.values():
                cmc: NDArray[np.float64] = ranking.cmc[:30]
                axes.plot(np.arange(1, len(cmc) + 1), cmc)
            axes.set_ylim(0, 100)
            names = [f"{name} (nAUC {ranking.nauc:.1f})" for name, ranking in curves.items()]
            _finish(axes, title, "rank", "recognised (%)", names)


def plot_centre_errors(path: Path, scores: Mapping[str, Mapping[str, FollowScore]]) -> None:
    """A panel for each video, with a curve for each method."""
    with panels(path, len(scores)) as all_axes:
        for axes, (title, curves) in zip(all_axes, scores.items(), strict=True):
            for score in curves.values():
                axes.plot(score.frames, score.errors_px, linewidth=1)
            _finish(axes, title, "frame", "centre error (pixels)", list(curves))
