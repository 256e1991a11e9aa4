"""Changing one key or item of a YAML text. All else stays as it was, comments and line endings included."""

import json
import re
from typing import Any

from passerby.settings.base import folded
from passerby_workers.config.document import Node, parse

_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[^\W\d][\w-]*")
_UP_TO_DASH = re.compile(r"(?:\s|#.*+|&\S++)*+")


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
    own = _own_keys(parent)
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
    at = _line_end(text, after)
    return text[:at] + "".join(_newline(text) + line for line in block({name: value}, indent)) + text[at:]


def own_value(text: str, place: tuple[str, ...]) -> Node | None:
    """The value at `place`, if its key is written there."""
    return _find(text, place)[0] if place[-1] in _own_keys(_find(text, place[:-1])[0]) else None


def is_alias(text: str, node: Node) -> bool:
    return text.startswith("*", node.start)


def rename(text: str, place: tuple[str, ...], name: str) -> str:
    return overwrite(text, _find(text, place[:-1])[0].keys[place[-1]], name)


def overwrite(text: str, node: Node, value: Any) -> str:
    return text[: node.start] + _flow(value) + text[_end(text, node) :]


def drop_item(text: str, items: Node, index: int) -> str:
    start, end = _item_start(text, items, index), _end(text, _item(items, index))
    if not items.flow and _column(text, start) > len(_indent(text, start)):  # The line also starts the outer item.
        return text[:start] + text[_line_end(text, end) :]
    return _without(text, start, end, items.flow)


def insert_item(text: str, items: Node, index: int, value: Any) -> str:
    """Before the item at `index`, which may be one past the last."""
    first = _item_start(text, items, 0)
    separator = ", " if items.flow else _newline(text) + " " * _column(text, first)
    item = _flow(value) if items.flow else f"- {_flow(value)}"
    if index == 0:
        return text[:first] + item + separator + text[first:]
    end = _end(text, _item(items, index - 1))
    at = end if items.flow else _line_end(text, end)
    return text[:at] + separator + item + text[at:]


def _item(items: Node, index: int) -> Node:
    assert isinstance(items.value, list)
    return items.value[index]


def _item_start(text: str, items: Node, index: int) -> int:
    """In a block, that is its dash."""
    if items.flow:
        return _item(items, index).start
    dash = _UP_TO_DASH.match(text, _end(text, _item(items, index - 1)) if index else items.start)
    assert dash
    return dash.end()


def _own_keys(mapping: Node) -> dict[str, Node]:
    """Keys that came through an alias stand elsewhere in the text."""
    return {key: node for key, node in mapping.keys.items() if mapping.start <= node.start < mapping.end}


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


def _column(text: str, index: int) -> int:
    return index - max(text.rfind("\n", 0, index), text.rfind("\r", 0, index)) - 1


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
