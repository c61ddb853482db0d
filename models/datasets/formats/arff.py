"""ARFF (Weka). SciPy's reader takes no string attributes, which is where sample names are kept."""

import re
from dataclasses import replace

from models.datasets.grid import Body, Grid, Hints
from models.datasets.lines import Lines
from models.datasets.vocabulary import LABELS, first_named
from models.errors import InputError

_ATTRIBUTE = re.compile(
    r"""\s*@attribute\s+(?:'((?:\\.|[^'\\])*)'|"([^"]*)"|([^\s{]+))\s*(\S.*)""", re.IGNORECASE
)
_NUMERIC = ("numeric", "real", "integer")


def recognises(lines: Lines) -> bool:
    head = (line.lstrip() for _, line in lines.peek())
    return next((line for line in head if line[0] != "%"), "@relation").casefold().startswith("@relation")


def read(lines: Lines, hints: Hints) -> Grid:
    kinds, header = [], []
    while not (entry := lines.take("its @data line"))[1].strip().casefold().startswith("@data"):
        number, line = entry
        if match := _ATTRIBUTE.match(line):
            header.append(re.sub(r"\\(.)", r"\1", match[1] or match[2] or match[3] or ""))
            kinds.append(match[4].casefold())
        elif not line.lstrip().casefold().startswith(("%", "@relation")):
            raise InputError(f"{lines.source}, line {number}: expected @attribute or @data")
    head = [line.lstrip() for _, line in lines.peek()]
    if any(line[0] == "{" for line in head):
        raise InputError(f"{lines.source} is sparse ARFF; convert it with Weka's SparseToNonSparse filter")
    rows = ((number, line) for number, line in lines if not line.lstrip().startswith("%"))
    text = [position for position, kind in enumerate(kinds) if not kind.startswith(_NUMERIC)]
    quote = '"' if any('"' in line for line in head if line[0] != "%") else "'"
    grid = Body(lines.source, rows, header, text, delimiter=",", quote=quote, decimal=".").grid()
    # Weka takes the last attribute as the class.
    target = first_named(header, LABELS) or (header[-1] if kinds[-1].startswith("{") else None)
    return replace(grid, genes_in="columns", target=target)
