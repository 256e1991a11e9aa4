"""`passerby follow`."""

import re
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from passerby.boxes import Boxes
from passerby.errors import InputError
from passerby_workers.cli import methods
from passerby_workers.cli.results import require_writable
from passerby_workers.cli.terminal import progress

app = typer.Typer(add_completion=False)


@app.command()
def follow(
    video: Annotated[Path, typer.Argument(metavar="VIDEO")],
    box: Annotated[str, typer.Option(metavar="X,Y,W,H", help="The target's top left corner and size, in pixels.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Gets a MOTChallenge row per frame.")],
    method: methods.MethodOption = "brownian",
    start: Annotated[int, typer.Option(min=1, help="The frame that the box is on, from 1.")] = 1,
    descriptor: methods.DescriptorOption = None,
    update: methods.UpdateOption = None,
    occlusion: methods.OcclusionOption = None,
    reach: methods.ReachOption = None,
    step: methods.StepOption = None,
) -> None:
    """Follow one target from a given box. While it is hidden, rows hold where it is expected, with a score of 0."""
    corners, chosen = _corners(box), methods.method_from(method, descriptor, update, occlusion, reach, step)
    # These load the decoder and the kernels, which --help and a mistyped option should not wait for.
    from passerby_workers.adapters.video import describe_video
    from passerby_workers.jobs.following import follow_video

    frames = describe_video(video).frames
    if out.exists() and out.samefile(video):
        raise InputError(f"--out {out} is the video itself")
    require_writable(out)
    rows = []
    with progress("Following", frames and frames - start + 1) as advance:
        for number, (left, top, right, bottom), score, _ in follow_video(video, corners, chosen, start):
            rows.append(f"{number},1,{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f},{score:.3f},-1,-1,-1\n")
            advance()
    try:
        out.write_text("".join(rows))
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error
    typer.echo(f"{len(rows)} frames. See {out}", err=True)


def _corners(text: str) -> Boxes:
    try:
        x, y, width, height = map(float, re.split(r"\s*[,\s]\s*", text.strip("()[] ")))
    except ValueError:
        raise InputError(f"--box needs four numbers, X,Y,W,H, not {text!r}") from None
    return np.array([x, y, x + width, y + height])
