"""The examples in the README and the docs."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def blocks(language, pages=PAGES):
    return [code for page in pages for kind, code in FENCE.findall(page.read_text()) if kind == language]


def commands(program):
    """The arguments of each use of `program` at the start of a line, once each."""
    text = "".join(blocks("sh") + blocks("") + blocks("console")).replace("\\\n", " ")
    lines = [line.removeprefix("$ ") for line in text.splitlines()]
    uses = [re.split(r" [|>] ", line)[0] for line in lines if line.startswith(f"{program} ")]
    return list(dict.fromkeys(tuple(shlex.split(line, comments=True)[1:]) for line in uses))
