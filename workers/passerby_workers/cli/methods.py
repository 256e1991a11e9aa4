"""The options that choose how a target is followed."""

from dataclasses import replace
from typing import Annotated

import typer

from passerby.errors import InputError
from passerby.following.methods import METHODS, Look, Method, MethodName, Update

_PANEL = "Change the method"

MethodOption = Annotated[
    MethodName,
    typer.Option(case_sensitive=False, help="Ours, the Brownian paper's, Porikli's, the std-dev paper's, or IVT."),
]
DescriptorOption = Annotated[
    Look | None,
    typer.Option(help="For the papers' scans. brownian is the exact form, and slow.", rich_help_panel=_PANEL),
]
UpdateOption = Annotated[
    Update | None, typer.Option(help="How the model learns. none switches it off.", rich_help_panel=_PANEL)
]
OcclusionOption = Annotated[
    bool | None,
    typer.Option("--occlusion/--no-occlusion", help="Freeze and coast while hidden.", rich_help_panel=_PANEL),
]
ReachOption = Annotated[float | None, typer.Option(help="How far to scan, in box sizes.", rich_help_panel=_PANEL)]
StepOption = Annotated[int | None, typer.Option(help="The scan's step, in pixels.", rich_help_panel=_PANEL)]


def method_from(
    name: MethodName,
    descriptor: Look | None,
    update: Update | None,
    occlusion: bool | None,
    reach: float | None,
    step: int | None,
) -> Method:
    changes = {"descriptor": descriptor, "update": update, "occlusion": occlusion, "reach": reach, "step": step}
    method = replace(METHODS[name], **{key: value for key, value in changes.items() if value is not None})  # type: ignore[arg-type]
    if not method.scans_matrices and (reach, step) != (None, None):
        raise InputError("--reach and --step are for the methods that scan: brownian-paper, ctmu and stddev")
    return method
