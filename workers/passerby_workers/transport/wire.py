"""Stage messages as ZeroMQ parts: one msgpack header, then each array's raw bytes.

The header is a list of `[class name, fields]`. A nested message is its list of fields, and an array is its shape.
Decoding checks every value against the types in `passerby.messages`, so that a stage can trust what it is given.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from itertools import islice
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgpack
import numpy as np
from numpy.typing import NDArray

from passerby.messages import Event, Frame, Message, Record, Shot, Signature
from passerby_workers.transport.sockets import Malformed, Part, unpack

MAX_TEXT = 4096

Reader = Callable[[Any, Iterator[Part]], Any]


def encode(messages: Sequence[Message]) -> list[Part]:
    """The arrays are not copied: send the parts before changing them."""
    buffers: list[Part] = []

    def flatten(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            buffers.append(value.ravel().view(np.uint8).data)
            return value.shape
        if isinstance(value, np.generic):
            return value.item()
        return [getattr(value, name) for name in value.__slots__]

    return [msgpack.packb([(type(message).__name__, message) for message in messages], default=flatten), *buffers]


def decode(parts: Sequence[Part], stand_in: Message | None = None) -> list[Message]:
    """Raises Malformed, and nothing else, for any parts that `encode` could not have made from sound messages.

    With a `stand_in`, that takes the place of each message whose own values are unsound, and the others are kept.
    """
    try:
        header, *rest = parts
        buffers = iter(rest)
        rows = [(name, values, list(islice(buffers, _ARRAY_COUNTS[name]))) for name, values in _list(unpack(header))]
    except (ValueError, TypeError, KeyError) as error:
        raise Malformed(f"not stage messages ({type(error).__name__})") from None
    if sum(_ARRAY_COUNTS[name] for name, *_ in rows) != len(rest):
        raise Malformed("arrays do not fit their messages")
    return [_message(*row, stand_in) for row in rows]


def _message(name: str, values: Any, buffers: list[Part], stand_in: Message | None) -> Message:
    with suppress(ValueError, TypeError, OverflowError):
        message: Message = _READERS[name](values, iter(buffers))
        if _well_shaped(message):
            return message
    if stand_in is None:
        raise Malformed(f"a {name} holds a value that no stage could trust")
    return stand_in


def _well_shaped(message: Message) -> bool:
    match message:
        case Frame(yuv=yuv):
            return yuv.ndim == 2 and yuv.shape[0] % 3 == 0 and yuv.shape[1] % 2 == 0
        case Shot(crop=crop):
            return crop.ndim == 3 and crop.shape[2] == 3
        case Signature(vector=vector):
            return vector.ndim == 1 and bool(np.isfinite(vector).all())
    return True


def _list(value: Any) -> list[Any]:
    if type(value) is not list:
        raise TypeError
    return value


def _number(value: Any, _: Iterator[Part]) -> float:
    if not math.isfinite(value):
        raise ValueError
    return float(value)


def _text(value: Any, _: Iterator[Part]) -> str:
    if type(value) is not str or len(value) > MAX_TEXT:
        raise TypeError
    return value


def _checked(accepts: Callable[[Any], bool]) -> Reader:
    def read(value: Any, _: Iterator[Part]) -> Any:
        if not accepts(value):
            raise TypeError
        return value

    return read


def _array(dtype: Any) -> Reader:
    def read(shape: Any, buffers: Iterator[Part]) -> Any:
        if min(_list(shape)) < 1:
            raise ValueError
        array = np.frombuffer(next(buffers, b""), dtype).reshape(shape)
        # numba would compile every kernel again for a read-only or unaligned array.
        return array if array.flags.behaved else array.copy()

    return read


def _row(build: Callable[..., Any], hints: Sequence[Any]) -> Reader:
    readers = [_reader(hint) for hint in hints]
    return lambda row, buffers: build(*[read(value, buffers) for read, value in zip(readers, _list(row), strict=True)])


# Looked up whole, because what NDArray expands to differs between numpy releases.
_ARRAYS = {NDArray[np.uint8]: np.uint8, NDArray[np.float32]: np.float32}


def _reader(hint: Any) -> Reader:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is float:
        return _number
    if hint is str:
        return _text
    if hint in (int, bool, bytes):
        return _checked(lambda value: type(value) is hint)
    if origin is Literal:
        return _checked(lambda value: value in arguments)
    if origin is UnionType and arguments[1:] == (NoneType,):
        present = _reader(arguments[0])
        return lambda value, buffers: None if value is None else present(value, buffers)
    if origin is tuple and arguments[-1] is Ellipsis:
        item = _reader(arguments[0])
        return lambda values, buffers: tuple([item(value, buffers) for value in _list(values)])
    if origin is tuple:
        return _row(lambda *values: values, arguments)
    if hint in _ARRAYS:
        return _array(_ARRAYS[hint])
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        return _row(hint, [hints[field.name] for field in fields(hint)])
    raise NotImplementedError(f"no wire form for {hint}")


# Events and records never leave the matcher as messages.
_KINDS = [kind for kind in get_args(Message) if kind not in (Event, Record)]
_READERS = {kind.__name__: _reader(kind) for kind in _KINDS}
_ARRAY_COUNTS = {kind.__name__: sum(hint in _ARRAYS for hint in get_type_hints(kind).values()) for kind in _KINDS}
