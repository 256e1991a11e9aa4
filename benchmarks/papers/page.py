"""The parts of docs/papers.md."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Claim(NamedTuple):
    """`trials` holds one outcome for each condition in which the claim was tested."""

    paper: str
    text: str
    figure: str
    trials: Sequence[bool]

    @property
    def verdict(self) -> str:
        if all(self.trials):
            return "**held**"
        return f"partly ({sum(self.trials)} of {len(self.trials)})" if any(self.trials) else "**failed**"


class Section(NamedTuple):
    claims: list[Claim]
    text: str


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
