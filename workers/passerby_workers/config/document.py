"""YAML as a tree of texts that remember their place in the file.

Every value stays text until the settings say what it should be, so a password of `0123` or a camera called `no`
is what was typed. No error quotes a value, since it may be a password.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from passerby_workers.config.address import may_hold_login

MOST_DEPTH = 20
MOST_VALUES = 100_000
LONGEST_VALUE = 4_096
_QUOTE_IT = "put the value in 'single quotes'"
# The parser would blame these on another line, or not at all.
_UNSEEN = {
    r"^ *+\t[ \t]*+[^\s#]": "this line is indented with a tab; use spaces",
    r"^ *+(?:[\w -]++:)?\xa0": "this line holds a no-break space, as copied from a web page; type the spaces again",
    r"^```": "remove this line of ```, which was copied along with the config",
}


class Mistake(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class OverLimit(Mistake):
    pass


@dataclass
class Node:
    """`start` and `end` index the file's text. `size` and `depth` count what aliases would expand to."""

    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    start: int
    end: int
    flow: bool = False
    quoted: bool = False
    keys: "dict[str, Node]" = field(default_factory=dict)
    size: int = 1
    depth: int = 0


@lru_cache(maxsize=2)  # An edit looks at the same text several times.
def parse(text: str) -> Node:
    for pattern, cause in _UNSEEN.items():
        if found := re.search(pattern, text, re.MULTILINE):
            raise Mistake(text.count("\n", 0, found.start()) + 1, cause)
    text = text.replace("\t", " ")  # YAML allows tabs between words, but the parser does not.
    try:
        return _Composer(text).document()
    except MarkedYAMLError as error:
        raise _explain(error) from None
    except ReaderError as error:
        raise Mistake(text.count("\n", 0, error.position) + 1, "this line holds a control character") from None
    except (YAMLError, ValueError, OverflowError, AssertionError):  # The last three: bad escapes and directives.
        raise Mistake(1, "this is not valid YAML") from None


def _explain(error: MarkedYAMLError) -> Mistake:
    context, problem = error.context or "", error.problem or ""
    unclosed = "quoted scalar" in context or "flow" in context or "simple key" in context
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    if "double-quoted" in context:
        cause = f"a backslash in double quotes starts an escape; {_QUOTE_IT}"
    elif "quoted scalar" in context:
        cause = "a quote opens here and never closes"
    elif "flow" in context:
        cause = "a bracket or comma is missing, or a value between brackets needs quotes, as ${NAME} does"
    elif "simple key" in context:
        cause = "expected `key: value`, with a space after the colon"
    elif "mapping values" in problem:
        cause = f"unexpected colon: check the indentation and the line above, or {_QUOTE_IT}"
    elif "block" in context and "scalar" not in context:
        cause = "this does not line up with the lines above, or has text after a closing quote or bracket"
    else:
        cause = f"a value starts with a character that YAML reserves; {_QUOTE_IT}"
    return Mistake(mark.line + 1, cause)


class _Composer:
    """Works from the parser's events, so that a limit stops it before the rest is read."""

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._anchors: dict[str, Node] = {}
        self._unused: dict[str, int] = {}

    def document(self) -> Node:
        root = None
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, 0)
                if root is not None and root.value is not None and node.value is not None:
                    raise Mistake(node.line, "a config is one document; remove the --- above this line")
                root = node if root is None or root.value is None else root
        for line in self._unused.values():  # Most likely a password that starts with &.
            raise Mistake(line, f"& starts an anchor, and nothing refers to this one; {_QUOTE_IT}")
        return root or Node(None, 1, 0, 0)

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(None, event.start_mark.line + 1, event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise Mistake(node.line, f"* refers to an anchor, and there is none of that name; {_QUOTE_IT}")
            original = self._anchors[event.anchor]
            self._unused.pop(event.anchor, None)
            node.value, node.keys, node.size, node.depth = original.value, original.keys, original.size, original.depth
        elif event.tag is not None and event.tag != "tag:yaml.org,2002:str":
            raise Mistake(node.line, f"! starts a YAML tag; {_QUOTE_IT}")
        elif isinstance(event, events.ScalarEvent):
            if len(event.value) > LONGEST_VALUE:
                raise OverLimit(node.line, f"a value may be {LONGEST_VALUE:,} characters long at most")
            node.quoted = bool(event.style)
            node.value = event.value if node.quoted else _unquoted(event.value, node.line)
            if event.anchor:
                self._unused[event.anchor] = node.line
        elif depth < MOST_DEPTH:
            self._fill(node, event, depth)
        else:
            node.depth = 1
        if depth + node.depth > MOST_DEPTH:
            raise OverLimit(node.line, f"a config may nest {MOST_DEPTH} levels at most")
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _fill(self, node: Node, opening: Any, depth: int) -> None:
        node.flow = bool(opening.flow_style)
        children = []
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            children.append(child := self._node(event, depth + 1))
            node.size, node.depth = node.size + child.size, max(node.depth, child.depth + 1)
            if node.size > MOST_VALUES:
                raise OverLimit(child.line, f"a config may hold {MOST_VALUES:,} values at most, aliases expanded")
            if child.end > child.start:
                node.end = child.end
        if node.flow:
            node.end = event.end_mark.index
        node.value = children if isinstance(opening, events.SequenceStartEvent) else _pair(node, children)


def _unquoted(text: str, line: int) -> str | None:
    if re.fullmatch("[\u201c\u201e\u2018].*[\u201c\u201d\u2019]", text):
        raise Mistake(line, "curly quotes are not quotes to YAML; use straight ones")
    if re.fullmatch(r"\$[A-Z][A-Z0-9_]{2,}", text):
        raise Mistake(line, f"write a variable as ${{NAME}}; if this is not one, {_QUOTE_IT}")
    return None if text in ("", "~", "null", "Null", "NULL") else text


def _pair(node: Node, children: list[Node]) -> dict[str, Node]:
    pairs: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise Mistake(key.line, f"expected a name before the colon; if this is a value, {_QUOTE_IT}")
        if node.flow and value.start == value.end:
            raise Mistake(key.line, f"expected `key: value` with a space; if a value holds a comma, {_QUOTE_IT}")
        if key.value in pairs:
            shown = "this address" if may_hold_login(key.value) else repr(key.value)
            raise Mistake(key.line, f"{shown} is given twice, first on line {node.keys[key.value].line}")
        pairs[key.value], node.keys[key.value] = value, key
    if "<<" in pairs and not node.keys["<<"].quoted:
        merged = pairs.pop("<<")
        for source in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(source.value, dict):
                raise Mistake(merged.line, "<< takes the alias of a mapping")
            pairs, node.keys = source.value | pairs, source.keys | node.keys
    return pairs
