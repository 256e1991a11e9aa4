"""Validation errors in the words, and at the lines, of the file that the user typed."""

import re
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from passerby.settings.base import folded
from passerby_workers.config.address import may_hold_login
from passerby_workers.config.document import Mistake, Node
from passerby_workers.config.model import Config

Place = tuple[str | int, ...]

_OTHER_WORDS = {
    **dict.fromkeys(["user", "login"], "username"),
    **dict.fromkeys(["pass", "pwd"], "password"),
    **dict.fromkeys(["source", "address", "uri", "rtsp", "path", "stream", "file"], "url"),
}
_SHAPES = {
    **dict.fromkeys(["dict_type", "model_type"], "should hold `key: value` lines"),
    **dict.fromkeys(["list_type", "tuple_type", "frozen_set_type"], "should be a list, as in [a, b]"),
    **dict.fromkeys(["string_type", "path_type"], "should be text; put the value in 'single quotes'"),
    **dict.fromkeys(["float_parsing", "float_type"], "should be a number, such as 0.5"),
    **dict.fromkeys(["int_parsing", "int_type"], "should be a whole number"),
    **dict.fromkeys(["bool_parsing", "bool_type"], "should be true or false"),
}


def mistake_at(root: Node, place: Place, cause: str) -> Mistake:
    line, steps, _ = _walk(root, place)
    return Mistake(line, f"{'.'.join(steps)}: {cause}" if steps else cause)


def explain(error: ValidationError, root: Node) -> Mistake:
    """A misspelt key comes first, since it also makes the right one go missing."""
    errors = error.errors(include_url=False)
    first = min(errors, key=lambda each: (each["type"] != "extra_forbidden", _walk(root, each["loc"])[0]))
    place = first["loc"]
    if first["type"] == "extra_forbidden":
        line, _, node = _walk(root, place)
        cause = _unknown_key(str(place[-1]), place[:-1], node)
        return Mistake(line, str(mistake_at(root, place[:-1], cause)))
    if first["type"] == "missing":
        return mistake_at(root, place, f"{place[-1] if isinstance(place[-1], str) else 'a value'} is missing")
    mistake, keys = mistake_at(root, place, _cause(first)), _walk(root, place)[2].keys
    if twice := re.search(r"(\w+) is given twice", first["msg"]):
        mistake.line = max((node.line for key, node in keys.items() if folded(key) == twice[1]), default=mistake.line)
    return mistake


def describe(error: ValidationError) -> str:
    """For settings that come from a command line or a request, and so have no line."""
    first = error.errors(include_url=False)[0]
    return ": ".join([*map(str, first["loc"][:1]), _cause(first)])


def _cause(error: ErrorDetails) -> str:
    kind, place = error["type"], error["loc"]
    if kind == "model_type" and len(place) == 2 and place[0] == "cameras":
        return "should hold `url: ADDRESS`, on an indented line of its own"
    if kind == "dict_type" and place == ("cameras",):
        return "should hold a name for each camera, with no dash, and `url: ADDRESS` under it"
    if kind == "too_long":
        return f"may hold {error['ctx']['max_length']:,} entries at most"
    cause = _SHAPES.get(kind) or re.sub(r"^(Value error, |Input |String |Value )", "", error["msg"])
    if kind == "literal_error":
        cause += suggestion(str(error["input"]), re.findall(r"'([^']*)'", error["ctx"]["expected"]))
    return " ".join(cause.split())


def _walk(root: Node, place: Place) -> tuple[int, list[str], Node]:
    """Follow a place as far as the file does. Pydantic adds steps of its own, for unions and keys."""
    node, line, steps = root, root.line, []
    for step in place:
        if isinstance(node.value, dict):
            key = step if step in node.value else next((k for k in node.value if folded(k) == step), None)
            if isinstance(key, str):
                node, line = node.value[key], node.keys[key].line
                shown = "..." if may_hold_login(key) else key[:100]
                steps.append(shown if re.fullmatch(r"[\w -]+", shown) else repr(shown))
        elif isinstance(node.value, list) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.line
            steps.append(str(step + 1))
    return line, steps, node


def _unknown_key(key: str, place: Place, node: Node) -> str:
    if not re.fullmatch(r"[\w-]{1,40}", key):
        # Not quoted: `password:secret` is one key to YAML.
        return "unknown key; is a colon, or the space after it, missing?"
    known = _keys_at(place)
    if folded(key) in _keys_at(place[:-1]) + _keys_at(()) and place:
        return f"unknown key {key!r}; is it indented too far?"
    if not place and isinstance(node.value, dict) and "url" in node.value:
        return f"unknown key {key!r}; is it a camera that should be indented under `cameras:`?"
    return f"unknown key {key!r}" + (suggestion(key, known) or f"; the keys here are {', '.join(known)}")


def suggestion(word: str, known: list[str]) -> str:
    spellings = {folded(each): each for each in known}
    word = folded(word[:200])
    close = get_close_matches(word, spellings, n=1, cutoff=0.65) or (
        [_OTHER_WORDS[word]] if word in _OTHER_WORDS else []
    )
    return f"; did you mean {spellings[close[0]]!r}?" if close and close[0] in spellings else ""


def _keys_at(place: Place) -> list[str]:
    section: Any = Config
    for step in place:
        if isinstance(step, str) and step in section.model_fields:
            section = _section_in(section.model_fields[step].annotation) or section
    return [field.alias or name for name, field in section.model_fields.items()]


def _section_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)
