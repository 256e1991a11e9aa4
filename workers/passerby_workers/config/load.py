"""From a file to a Config, or to one line that names the file, the line and the cause."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr, ValidationError

from passerby.errors import InputError
from passerby.settings.base import folded
from passerby_workers.config.cameras import Camera
from passerby_workers.config.document import Mistake, Node, parse
from passerby_workers.config.file import read_text
from passerby_workers.config.mistakes import Place, explain, mistake_at, suggestion
from passerby_workers.config.model import Config
from passerby_workers.config.variables import fill_variables

_NEEDED_TO_LOOK = ("data_dir", "events")


def load_config(path: Path | str, *, to_run: bool = True) -> Config:
    """Paths in the result are absolute.

    A command that only looks at a site passes `to_run=False`. It then works from a shell that lacks the service's
    variables, which stay as written, and the files that the config names need not exist.
    """
    return parse_config(read_text(Path(path)), Path(path), to_run=to_run)


def names_a_config(argument: str) -> bool:
    """For commands that take either a config or a source."""
    return "://" not in argument and argument.lower().endswith((".yaml", ".yml", ".json"))


def parse_config(text: str, path: Path, *, to_run: bool = True) -> Config:
    """`text` as if it stood in the file at `path`."""
    try:
        root = parse(text)
        if not isinstance(root.value, dict):
            raise Mistake(root.line, "a config starts with `cameras:`, and under it a name and `url:` for each")
        config = _anchored(_validate(root, to_run), path.absolute().parent)
        _check_links(config, root)
        for place, file in _files(config, ()) if to_run else ():
            elsewhere = config.cluster is not None and place[0] != "cluster"  # It may be on another host.
            if place != ("data_dir",) and not elsewhere and not os.path.exists(file):  # noqa: PTH110, as Path.exists can raise
                raise mistake_at(root, place, f"{file} does not exist")
    except Mistake as mistake:
        raise InputError(f"{path}:{mistake.line}: {mistake}") from None
    return config


def is_secret(key: str | int) -> bool:
    return folded(key).endswith(("password", "token", "secret"))


def _validate(root: Node, to_run: bool) -> Config:
    unset: dict[Place, Mistake] = {}
    values = _values(root, root, (), unset)
    for place, mistake in unset.items():
        if to_run or folded(place[0]) in _NEEDED_TO_LOOK:
            raise mistake
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        mistake = explain(error, root)
        raise next((cause for cause in unset.values() if cause.line == mistake.line), mistake) from None


def _check_links(config: Config, root: Node) -> None:
    for index, link in enumerate(config.matching.links):
        for name in link.between:
            if name not in config.cameras:
                cause = f"there is no camera called {name!r}{suggestion(name, list(config.cameras))}"
                raise mistake_at(root, ("matching", "links", index, "between"), cause)


def _values(root: Node, node: Node, place: Place, unset: dict[Place, Mistake]) -> Any:
    """Plain values with variables filled in. This follows parsing, so a variable's text is never read as YAML."""

    def stand_in(name: str) -> str:
        unset.setdefault(place, mistake_at(root, place, f"the environment variable {name} is not set"))
        # The suffix gets it past any rule on a secret's length.
        return f"${{{name}}}" + ("-is-not-set-here" if is_secret(place[-1]) else "")

    if isinstance(node.value, str):
        try:
            return fill_variables(node.value, stand_in)
        except ValueError as error:
            raise mistake_at(root, place, str(error)) from None
    if isinstance(node.value, list):
        return [_values(root, item, (*place, index), unset) for index, item in enumerate(node.value)]
    if node.value is None:
        return None
    values = {}
    for key, child in node.value.items():
        if child.value is not None:
            values[key] = _values(root, child, (*place, key), unset)
        elif is_secret(key):
            raise mistake_at(root, (*place, key), "is empty; a value that starts with # or & needs 'single quotes'")
        elif folded((*place, key)[0]) == "cameras" and len(place) < 2:
            values[key] = {}
        elif tuple(map(folded, place)) == ("cluster", "edges"):
            values[key] = []
        elif child.end > child.start:  # A written null. A key with nothing after it keeps its default.
            values[key] = None
    return values


def _anchored(value: Any, folder: Path) -> Any:
    """The same, with every path taken from `folder`."""
    if isinstance(value, Path):
        return folder / os.path.expanduser(value)  # noqa: PTH111, as Path.expanduser can raise
    if isinstance(value, Camera) and value.address.kind == "file" and "${" not in value.address.location:
        return value.model_copy(update={"url": SecretStr(str(_anchored(Path(value.address.location), folder)))})
    if isinstance(value, BaseModel):
        moved = {name: new for name, old in value if (new := _anchored(old, folder)) != old}
        return value.model_copy(update=moved)
    if isinstance(value, dict):
        return {key: _anchored(item, folder) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_anchored(item, folder) for item in value)
    return value


def _files(value: Any, place: Place) -> Iterator[tuple[Place, Path]]:
    if isinstance(value, Path):
        yield place, value
    elif isinstance(value, Camera) and value.address.kind == "file":
        yield (*place, "url"), Path(value.address.location)
    elif isinstance(value, BaseModel | dict):
        for key, item in dict(value).items():
            yield from _files(item, (*place, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _files(item, (*place, index))
