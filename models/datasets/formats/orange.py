"""Orange's tab format: names, types and roles on three header lines."""

from dataclasses import replace

from models.datasets.grid import Body, Grid, Hints
from models.datasets.lines import Lines
from models.datasets.text import split_line

_CONTINUOUS = {"c", "continuous"}
_ROLES = {"", "class", "c", "meta", "m", "ignore", "i", "weight", "w"}


def recognises(lines: Lines) -> bool:
    types = split_line(lines.peek(2)[-1][1], "\t")
    return 2 * sum(kind in _CONTINUOUS for kind in types) > len(types) > 1


def read(lines: Lines, hints: Hints) -> Grid:
    header, types = (split_line(lines.take("its types")[1], "\t") for _ in range(2))
    roles = [role for _, line in lines.peek(1) for role in split_line(line, "\t")]
    if roles and set(roles) <= _ROLES:
        next(lines)
    else:  # The line of roles is blank when no column has one.
        roles = []
    role_of = dict(enumerate(roles))
    text = [at for at, kind in enumerate(types[: len(header)]) if kind not in _CONTINUOUS or role_of.get(at)]
    grid = Body(lines.source, lines, header, text, decimal=hints.decimal).grid()
    target = next((header[at] for at in text if role_of.get(at) in ("class", "c")), None)
    return replace(grid, genes_in="columns", target=target)
