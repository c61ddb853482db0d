"""What a reproduction's report holds, and the rules that turn results into verdicts."""

from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from models.evaluation.metrics import Interval

AGREES, DISAGREES, PARTLY = "agrees", "does not agree", "agrees in part"
UNCLEAR, UNTESTED, UNLIKE = "within chance", "not tested", "not comparable"


class Claim(NamedTuple):
    """A paper's claim in our words, and the computed verdict and evidence."""

    published: str
    verdict: str
    found: str


class Exhibit(NamedTuple):
    """A table or a figure."""

    caption: str
    table: pd.DataFrame | None = None
    figure: Figure | None = None
    folded: bool = False


@dataclass
class Page:
    """``limits`` says which data and definitions could not be had, and what stands in for them."""

    title: str
    source: str
    limits: list[str]
    claims: list[Claim] = field(default_factory=list)
    sections: list[tuple[str, str, tuple[Exhibit, ...]]] = field(default_factory=list)

    def claim(self, published: str, verdict: str, found: str) -> None:
        self.claims.append(Claim(published, verdict, found))

    def section(self, heading: str, text: str, *exhibits: Exhibit) -> None:
        self.sections.append((heading, text, exhibits))


def grid(caption: str, values: pd.DataFrame, style: str = "{:.1%}", *, folded: bool = False) -> Exhibit:
    """A table with its index as the first columns, and its fractions in one style."""

    def text(value: object) -> object:
        return style.format(value) if isinstance(value, float) and value == value else value

    table = values.map(text).rename_axis(columns=None).reset_index()
    first = table.iloc[:, 0]
    table[first.name] = first.mask(first == first.shift(), "")  # A group of rows is named once.
    return Exhibit(caption, table, folded=folded)


def stacked(tables: dict[str, pd.DataFrame], name: str = "figure") -> pd.DataFrame:
    """Tables of one shape, with their matching rows one under another."""
    joined = pd.concat(tables, names=[name]).swaplevel()
    order = pd.factorize(joined.index.get_level_values(0))[0]
    return joined.iloc[order.argsort(kind="stable")]


def percent(value: Interval) -> str:
    return f"{value.estimate:.1%} ({value.lower:.1%} to {value.upper:.1%})"


def points(gain: Interval) -> str:
    return f"{100 * gain.estimate:+.1f} points ({100 * gain.lower:+.1f} to {100 * gain.upper:+.1f})"


def covers(ours: Interval, published: float) -> bool:
    return bool(ours.lower <= published <= ours.upper)


def verdict_on_gain(gain: Interval) -> str:
    """For a claim that the gain is above zero."""
    return AGREES if gain.lower > 0 else DISAGREES if gain.upper < 0 else UNCLEAR


def verdict_on_all(holds: list[bool]) -> str:
    """For a claim of several parts."""
    return UNTESTED if not holds else AGREES if all(holds) else PARTLY if any(holds) else DISAGREES
