"""From what a YAML text holds to what it should hold, by the smallest changes, so that its comments stay."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from passerby_workers.config import splice
from passerby_workers.config.document import Node


def apply(text: str, place: tuple[str, ...], old: Any, new: Any) -> str:
    if isinstance(old, list) and isinstance(new, list) and (node := splice.own_value(text, place)):
        return _change(text, node, new)
    if not (isinstance(new, dict) and (isinstance(old, dict) or len(place) == 1)):
        return text if same(old, new) and (old is None) == (new is None) else splice.put(text, place, new)
    old = dict(old or {})
    for key in [key for key in new if key not in old]:
        former = next((name for name in old if name not in new and _is_renamed(old[name], new[key])), None)
        if former is not None and splice.own_value(text, (*place, former)):
            text, old[key] = splice.rename(text, (*place, former), key), old.pop(former)
    for key in [*new, *(key for key in old if key not in new)]:
        text = apply(text, (*place, key), old.get(key), new.get(key))
    return text


def same(written: Any, value: Any) -> bool:
    """Whether what the file holds, where all is text, says the same as `value`."""
    if isinstance(value, dict):
        written = written or {}
        keys = {*written, *value} if isinstance(written, dict) else ()
        return isinstance(written, dict) and all(same(written.get(key), value.get(key)) for key in keys)
    if isinstance(value, list):
        return isinstance(written, list) and len(written) == len(value) and all(map(same, written, value))
    if isinstance(value, bool):
        return written == str(value).lower()
    if isinstance(value, int | float) and isinstance(written, str):
        with suppress(ValueError):
            return float(written) == value or written == "NaN"
    return bool(written == value)


def _change(text: str, node: Node, new: Any) -> str:
    old = splice.plain(node)
    if same(old, new):
        return text
    if not (isinstance(node.value, list) and isinstance(new, list) and old and new) or splice.is_alias(text, node):
        return splice.overwrite(text, node, new)
    # From the end, so that the places of earlier items stay true without parsing again.
    for index, item, is_added in reversed(list(_steps(old, new))):
        if is_added:
            text = splice.insert_item(text, node, index, item)
        elif item is None:
            text = splice.drop_item(text, node, index)
        else:
            text = _change(text, node.value[index], item)
    return text


def _steps(old: list[Any], new: list[Any]) -> Iterator[tuple[int, Any, bool]]:
    """An index in `old`, what that item becomes (None if it goes), and whether this is added before it instead."""
    if len(old) == len(new) and not any(isinstance(item, list | dict) for item in new):
        yield from ((index, item, False) for index, item in enumerate(new))
        return
    matcher = SequenceMatcher(None, _comparable(old), _comparable(new), autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        were, are = old[start:end], new[new_start:new_end]
        if len(were) >= len(are):
            becomes = dict(zip(_most_like(were, are), are, strict=True))
            yield from ((start + index, becomes.get(index), False) for index in range(len(were)))
        else:
            heirs = _most_like(are, were)
            for index, item in enumerate(are):
                yield start + sum(heir < index for heir in heirs), item, index not in heirs


def _most_like(many: list[Any], few: list[Any]) -> list[int]:
    """The indices, in order, of the items that stand for the `few`. A shape that was edited keeps most corners."""
    indices = list(range(len(many)))
    if len(many) > len(few) > 0:
        indices.sort(key=lambda index: -max(_shared(many[index], other) for other in few))
    return sorted(indices[: len(few)])


def _is_renamed(old: Any, new: Any) -> bool:
    return isinstance(old, list) and 2 * _shared(old, new) > len(old)


def _shared(one: Any, other: Any) -> int:
    both_lists = isinstance(one, list) and isinstance(other, list)
    return len(set(_comparable(one)) & set(_comparable(other))) if both_lists else 0


def _comparable(items: list[Any]) -> tuple[Hashable, ...]:
    """One form for an item as the file spells it and as a request gives it."""

    def form(item: Any) -> Hashable:
        if isinstance(item, list):
            return _comparable(item)
        with suppress(TypeError, ValueError):
            return float(item)
        return repr(item)

    return tuple(map(form, items))
