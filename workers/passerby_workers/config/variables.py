"""`${NAME}` in a config's values: reading it from the environment, and writing text that must not be taken for it."""

import os
import re
from collections.abc import Callable

_VARIABLE = re.compile(r"\$(\$?)\{(?:([A-Za-z_]\w*)(?::-([^{}]*))?|[^{}]*)\}")


class Variable(str):
    """Text whose `${NAME}` is meant as a reference to the environment."""


def fill_variables(text: str, unset: Callable[[str], str] = lambda name: f"${{{name}}}") -> str:
    """`unset` gives what stands for a variable that the environment lacks. Raises ValueError."""

    def fill(variable: re.Match[str]) -> str:
        escaped, name, default = variable.groups()
        if escaped:
            return variable[0][1:]
        if name is None:
            raise ValueError("a variable is ${NAME} or ${NAME:-default}; for plain text write $${")
        if default is not None:
            return os.environ.get(name) or default
        return os.environ[name] if name in os.environ else unset(name)

    return _VARIABLE.sub(fill, text)


def escape_variables(text: str) -> str:
    """What to write in a config so that it is read as `text`."""
    return _VARIABLE.sub(lambda variable: f"${variable[0]}", text)


def references(written: str) -> dict[str, Variable]:
    """The variables in a value, by what they stand for."""
    found = (variable[0] for variable in _VARIABLE.finditer(written) if variable[2] and not variable[1])
    return {fill_variables(each): Variable(each) for each in found}
