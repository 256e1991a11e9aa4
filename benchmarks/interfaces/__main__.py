"""Time every interface: `python -m benchmarks.interfaces DATA_DIR [commands] [routes] [library]`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.interfaces import commands, library, routes
from benchmarks.interfaces.inputs import Inputs

PARTS = {"commands": commands, "routes": routes, "library": library}


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.01 else f"{1000 * seconds:.2g}"


def _table(small: dict[str, float], large: dict[str, float]) -> Iterator[str]:
    yield "| Interface | Small, ms | Ten times, ms | Growth |\n|---|--:|--:|--:|"
    for name, seconds in small.items():
        yield f"| {name} | {_milliseconds(seconds)} | {_milliseconds(large[name])} | {large[name] / seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. By default, all.")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part called {unknown.pop()}")
    with TemporaryDirectory() as folder:
        sizes = [Inputs(arguments.data.absolute(), Path(folder, str(scale)), scale) for scale in (1, 10)]
        for name in arguments.parts or PARTS:
            print(f"\n## {name}\n", *_table(*(dict(PARTS[name].times(each)) for each in sizes)), sep="\n", flush=True)
    if "commands" in (arguments.parts or PARTS):
        print("\n--help, ms:", ", ".join(f"`{name}` {_milliseconds(spent)}" for name, spent in commands.help_times()))


if __name__ == "__main__":
    main()
