"""GCT 1.2 (GenePattern, GSEA) and 1.3 (CMap, Morpheus)."""

import re
from dataclasses import replace

from models.datasets import limits
from models.datasets.grid import Body, Grid, Hints
from models.datasets.lines import Lines
from models.datasets.text import find_delimiter, fit_row, read_header, split_line
from models.errors import InputError

_MISSING = "-666"  # CMap's mark for missing annotation.


def recognises(lines: Lines) -> bool:
    return bool(re.match(r'\s*"?#1\.[23]\b', lines.peek(1)[0][1]))


def read(lines: Lines, hints: Hints) -> Grid:
    source, version = lines.source, next(lines)[1]
    number, line = lines.take("its dimensions")
    sizes = [int(size) for size in re.findall(r"\d+", line)]
    if len(sizes) not in (2, 4) or re.search(r"[^\W\d]", line):
        raise InputError(f"{source}, line {number}: expected the numbers of genes and samples")
    genes, samples, gene_fields, sample_fields = [*sizes, int("1.2" in version), 0][:4]
    limits.check_limit(source, genes * samples, limits.VALUES, "values")
    delimiter = find_delimiter(lines)
    header = read_header(lines, delimiter)
    if (found := len(header) - 1 - gene_fields) != samples:
        raise InputError(
            f"{source}, line {number}: {samples} samples are declared, but the header names {found}"
        )
    top = {}
    for _ in range(sample_fields):
        at, line = lines.take("its sample annotation")
        cells = fit_row(split_line(line, delimiter), len(header), source, at)
        top[cells[0]] = ["" if cell == _MISSING else cell for cell in cells[1 + gene_fields :]]
    grid = Body(
        source, lines, header, range(1 + gene_fields), delimiter=delimiter, decimal=hints.decimal
    ).grid(hints.spool)
    check_gene_count(grid, genes, number)
    side = grid.side.replace(_MISSING, "")
    return replace(grid, side=side, top=top | grid.top, genes_in="rows", names=side.columns[0])


def check_gene_count(grid: Grid, declared: int, number: int) -> None:
    if len(grid.values) != declared:
        raise InputError(
            f"{grid.source}, line {number}: {declared} genes are declared, but {len(grid.values)} follow; "
            "is the file truncated or edited?"
        )
