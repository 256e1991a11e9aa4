"""Changing one key of a YAML text. Every other character stays as it was, comments and line endings included."""

import json
import re
from typing import Any

from passerby.settings.base import folded
from passerby_workers.config.document import Node, parse

_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[^\W\d][\w-]*")


def plain(node: Node) -> Any:
    """Texts, lists and dicts, with aliases expanded and variables as written."""
    if isinstance(node.value, dict):
        return {key: plain(child) for key, child in node.value.items()}
    return [plain(child) for child in node.value] if isinstance(node.value, list) else node.value


def spelling(mapping: dict[str, Any], key: str) -> str:
    """How the file spells a setting's key."""
    return next((written for written in mapping if folded(written) == key), key)


def put(text: str, place: tuple[str, ...], value: Any) -> str:
    """Set the key at `place`, whose parent exists. None removes it."""
    parent, parent_key, in_flow = _find(text, place[:-1])
    name = place[-1]
    children = parent.value if isinstance(parent.value, dict) else {}
    # Keys that came through an alias stand elsewhere in the text.
    own = {key: node for key, node in parent.keys.items() if parent.start <= node.start < parent.end}
    if name in own:
        key, end = own[name], max(_end(text, children[name]), text.index(":", own[name].end) + 1)
        if value is None:
            return _without(text, key.start, end, parent.flow)
        return f"{text[: key.end]}: {_flow(value)}{text[end:]}"
    if value is None:
        return text
    if parent.flow:
        at = parent.start + text[parent.start : parent.end].index("{") + 1
        if last := max((_end(text, children[key]) for key in own if key in children), default=0):
            return f"{text[:last]}, {_flow(name)}: {_flow(value)}{text[last:]}"
        if in_flow or parent_key is None or not re.fullmatch(r"\{\s*\}", text[parent.start : parent.end]):
            return f"{text[:at]}{_flow(name)}: {_flow(value)}{', ' if own else ''}{text[at:]}"
        return put(text[: parent.start].rstrip(" ") + text[parent.end :], place, value)
    if own:
        indent, after = _indent(text, min(key.start for key in own.values())), _end(text, parent)
    else:
        assert parent_key is not None
        if in_flow or parent.end > parent.start:
            return put(text, place[:-1], (plain(parent) or {}) | {name: value})
        indent, after = _indent(text, parent_key.start) + "  ", parent_key.end
    newline = "\r\n" if "\r\n" in text else "\n"
    at = _line_end(text, after)
    return text[:at] + "".join(newline + line for line in block({name: value}, indent)) + text[at:]


def drop_item(text: str, place: tuple[str, ...], index: int) -> str:
    items = _find(text, place)[0]
    assert isinstance(items.value, list)
    item = items.value[index]
    start = item.start if items.flow else text.rindex("-", 0, item.start)
    return _without(text, start, _end(text, item), items.flow)


def _find(text: str, place: tuple[str, ...]) -> tuple[Node, Node | None, bool]:
    """The node, its key, and whether brackets surround it."""
    node, key, in_flow = parse(text), None, False
    for step in place:
        assert isinstance(node.value, dict)
        node, key, in_flow = node.value[step], node.keys[step], in_flow or node.flow
    return node, key, in_flow


def block(mapping: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            lines += [f"{indent}{_flow(key)}:", *block(value, indent + "  ")]
        else:
            lines.append(f"{indent}{_flow(key)}: {_flow(value)}")
    return lines


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    # JSON is YAML, but for the characters that YAML takes as line breaks or forbids.
    written = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in written)


def _without(text: str, start: int, end: int, in_flow: bool) -> str:
    if not in_flow:
        after = re.sub(r"\A\r?\n?", "", text[_line_end(text, end) :])
        return text[: start - len(_indent(text, start))] + after
    if (before := text[:start].rstrip(" ")).endswith(","):
        return before[:-1] + text[end:]
    comma = re.match(r"(?:\s|#.*+)*+, *", text[end:])
    return text[:start] + text[end + (comma.end() if comma else 0) :]


def _end(text: str, node: Node) -> int:
    """A block scalar's end lies past its last line break."""
    return len(text[: node.end].rstrip())


def _line_end(text: str, index: int) -> int:
    return index + len(re.split(r"[\r\n]", text[index:], maxsplit=1)[0])


def _indent(text: str, index: int) -> str:
    return " " * (index - len(text[:index].rstrip(" ")))
