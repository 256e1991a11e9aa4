"""`passerby evaluate`. Each command imports its own machinery, which the others and --help should not wait for."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from passerby.errors import InputError
from passerby_workers.cli import methods
from passerby_workers.cli.results import require_plot
from passerby_workers.cli.terminal import counted, progress

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Score re-identification, following or tracking.")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the curves: .png, .svg or .pdf.")]


@app.command()
def reid(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Crops named as in Market-1501, or a folder per person.")
    ],
    signature: Annotated[
        Literal["default", "brownian", "mrcg", "mrcg-b"],
        typer.Option(case_sensitive=False, help="Only default needs a network."),
    ] = "default",
    shots: Annotated[int, typer.Option(min=1, help="Crops that make one signature.")] = 1,
    metric: Annotated[
        Literal["l1", "tangent-l1", "geodesic"] | None,
        typer.Option(case_sensitive=False, help="For mrcg and mrcg-b.", show_default="tangent-l1"),
    ] = None,
    centre: Annotated[bool, typer.Option("--centre", help="Take each camera's mean from default or brownian.")] = False,
    splits: Annotated[int, typer.Option(min=1, help="Random galleries to average over.")] = 10,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """CMC, nAUC and mAP, in per cent. Every person is in the gallery, and ties count against."""
    if signature.startswith("mrcg"):
        if centre:
            raise InputError("--centre is for the Euclidean signatures: default and brownian")
        metric = metric or "tangent-l1"
    elif metric:
        raise InputError(f"--metric is for mrcg and mrcg-b: {signature} is always Euclidean")
    require_plot(plot)
    from passerby.evaluation.ranking import draw_splits, rank_people
    from passerby_workers.adapters.datasets import read_crop, read_people
    from passerby_workers.jobs.reidentification import comparer, describer

    people = read_people(folder)
    with progress("Loading"):
        describe = describer(signature)
    descriptions = [describe(read_crop(path)) for path in counted("Describing", people.paths)]
    drawn = list(draw_splits(people.people, people.cameras, shots, splits, seed))
    ranking = rank_people(counted("Comparing", drawn), comparer(descriptions, people, metric, centre))
    if plot:
        from passerby_workers.adapters.plots import plot_cmc

        plot_cmc(plot, {f"{folder.resolve().name}, N = {shots}": {signature: ranking}})
    figures = {f"rank{rank}": float(ranking.cmc[:rank][-1]) for rank in (1, 5, 10, 20)}
    figures |= {"nauc": ranking.nauc, "map": ranking.map, "gallery": len(ranking.cmc)}
    if as_json:
        protocol = {"signature": signature, "metric": metric or "euclidean", "shots": shots, "splits": splits}
        _print_json(figures | protocol | {"seed": seed, "probes": ranking.probes, "cmc": ranking.cmc.tolist()})
    else:
        _print_table("signature", {signature: figures})


@app.command()
def follow(
    source: Annotated[
        Path, typer.Argument(help="A video to follow, a folder of videos, or a .txt of rows that `follow` wrote.")
    ],
    truth: Annotated[Path | None, typer.Argument(help="True rows.", show_default="NAME.txt beside the video")] = None,
    method: methods.MethodOption = "brownian",
    descriptor: methods.DescriptorOption = None,
    update: methods.UpdateOption = None,
    occlusion: methods.OcclusionOption = None,
    reach: methods.ReachOption = None,
    step: methods.StepOption = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Overlap, centre error, detection rate and trial ratio of one target, followed from its first true box."""
    chosen = methods.method_from(method, descriptor, update, occlusion, reach, step)
    require_plot(plot)
    from passerby_workers.jobs.following import labelled_videos, score_file, score_method

    if is_result := source.suffix.lower() in (".txt", ".csv"):
        if truth is None:
            raise InputError(f"name the file of true rows after {source}")
        scores = {source.stem: score_file(truth, source)}
    else:
        pairs, scores = labelled_videos(source, truth), {}
        with progress("Following", len(pairs)) as done:
            for video, true_rows in pairs:
                scores[video.stem] = score_method(video, true_rows, chosen, lambda share: done(len(scores) + share))
    if plot:
        from passerby_workers.adapters.plots import plot_centre_errors

        plot_centre_errors(plot, {name: {name if is_result else method: score} for name, score in scores.items()})
    rows = {name: score.figures() for name, score in scores.items()}
    columns = {
        key: [own for row in rows.values() if (own := row[key]) is not None] for key in next(iter(rows.values()))
    }
    means = {key: sum(values) / len(values) if values else None for key, values in columns.items()}
    if as_json:
        over_time = {name: rows[name] | score.over_time() for name, score in scores.items()}
        _print_json(means | {"videos": over_time})
    else:
        _print_table("video", rows | ({"(mean)": means} if len(rows) > 1 else {}))


@app.command()
def tracks(
    truth: Annotated[Path, typer.Argument(help="A folder with one CAMERA.txt of true rows per camera, or one file.")],
    results: Annotated[Path, typer.Argument(help="The same from `analyze` or another tracker.")],
    as_json: AsJson = False,
) -> None:
    """HOTA and IDF1 by TrackEval, per camera and for the whole scene with ids shared across cameras."""
    from passerby_workers.adapters.datasets import score_scene

    with progress("Scoring"):
        scene = score_scene(truth, results)
    if as_json:
        _print_json(scene)
    else:
        cameras = scene.pop("cameras")
        _print_table("camera", cameras | {"(scene)": scene})


def _print_json(figures: Mapping[str, Any]) -> None:
    typer.echo(json.dumps(figures, allow_nan=False))


def _print_table(title: str, rows: Mapping[str, Mapping[str, Any]]) -> None:
    table = Table(title, box=None)
    for key in next(iter(rows.values())):
        table.add_column(key.replace("_", " "), justify="right")
    for name, row in rows.items():
        table.add_row(Text(name), *(_cell(key, value) for key, value in row.items()))
    Console().print(table)


def _cell(key: str, value: float | None) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if key == "trial_ratio" else f"{value:.1f}"
    return "-" if value is None else str(value)
