"""RES (GenePattern): a description, an accession, then a value and a detection call for each sample."""

import re
from dataclasses import replace

from models.datasets.formats.gct import check_gene_count
from models.datasets.grid import Body, Grid, Hints
from models.datasets.lines import Lines
from models.datasets.text import split_line

_COUNT = re.compile(r"\s*(\d+)\s*")


def recognises(lines: Lines) -> bool:
    head = [line for _, line in lines.peek(3)]
    return head[0].casefold().startswith("description\taccession\t") and any(map(_COUNT.fullmatch, head))


def read(lines: Lines, hints: Hints) -> Grid:
    samples = [name for name in split_line(next(lines)[1], "\t")[2:] if name]
    header = ["description", "accession", *(cell for name in samples for cell in (name, "call"))]
    number, line = next(lines)
    if not _COUNT.fullmatch(line):  # The line that describes the samples may be blank.
        number, line = next(lines)
    grid = Body(lines.source, lines, header, [0, 1, *range(3, len(header), 2)], decimal=hints.decimal).grid()
    check_gene_count(grid, int(line), number)
    return replace(grid, genes_in="rows", names="accession")
