"""Plain tables: CSV, TSV, sheets, count tables and R output."""

from pathlib import Path

from models.datasets.grid import Body, Grid, Hints, is_text
from models.datasets.lines import Lines
from models.datasets.numbers import LOOKS_NUMERIC
from models.datasets.text import find_delimiter, peek_rows, read_header, skip_titles
from models.datasets.vocabulary import GENE_FACTS, ID_COLUMNS, LABELS, key, sounds_like_an_id
from models.errors import InputError

_NEVER_EXPRESSION = (ID_COLUMNS | GENE_FACTS | set(LABELS)) - {""}


def read(lines: Lines, hints: Hints) -> Grid:
    return open_body(lines, hints).grid(hints.spool)


def is_annotation(name: str, hints: Hints) -> bool:
    """Whether its name alone shows that a column is not expression."""
    return name.casefold() in hints.annotation or key(name) in _NEVER_EXPRESSION


def open_body(lines: Lines, hints: Hints) -> Body:
    delimiter = find_delimiter(lines)
    skip_titles(lines, delimiter)
    (number, first), *below = peek_rows(lines, delimiter, 8)
    if not _lacks_header(first) or any(len(cells) > len(first) for _, cells in below):
        header = read_header(lines, delimiter)
    elif len(first) == 2:
        # HTSeq writes one sample a file, with no header.
        header = ["gene", Path(lines.source).name.split(".")[0]]
    else:
        raise InputError(f"{lines.source}, line {number}: numbers where a header should name the columns")
    rows = [cells for _, cells in peek_rows(lines, delimiter) if len(cells) >= len(header)]
    if not lines.peek(1):
        raise InputError(f"{lines.source} has a header but no rows of values; is it truncated?")
    text = _text_columns(header, [cells for cells in rows if not is_text(cells[1:][-200:])] or rows, hints)
    return Body(lines.source, lines, header, text, delimiter=delimiter, decimal=hints.decimal)


def _lacks_header(cells: list[str]) -> bool:
    """Numbers can name samples or genes, but then they are distinct and whole."""
    names = cells[1:]
    if key(cells[0]) in ID_COLUMNS or not names or not all(map(LOOKS_NUMERIC.fullmatch, names)):
        return False
    return len(names) == 1 or len(set(names)) < len(names) or not all(map(str.isdecimal, names))


def _text_columns(header: list[str], rows: list[list[str]], hints: Hints) -> set[int]:
    columns = list(zip(*rows, strict=False)) or [()] * len(header)
    text = set()
    for position, (name, cells) in enumerate(zip(header, columns, strict=False)):
        # Most columns start and end with a plain number, and need no closer look.
        plain = cells and LOOKS_NUMERIC.fullmatch(cells[0]) and LOOKS_NUMERIC.fullmatch(cells[-1])
        if is_annotation(name, hints) or (not plain and is_text(cells)) or not (name or any(cells)):
            text.add(position)
    first = next((position for position, name in enumerate(header) if name or any(columns[position])), 0)
    if names_rows(header[first], list(columns[first]), hints):
        text.add(first)
    return text


def names_rows(name: str, cells: list[str], hints: Hints) -> bool:
    """Whether a first column of numbers numbers the rows, rather than measuring something."""
    if not name:
        return True
    if (
        name in hints.known_genes
        or name in hints.labelled
        or not all(map(str.isdecimal, filter(None, cells)))
    ):
        return False
    numbers = [int(cell) for cell in cells if cell]
    ascending = len(numbers) > 4 and numbers == sorted(set(numbers))
    return ascending or sounds_like_an_id(name) or 2 * len(hints.labelled.intersection(cells)) > len(cells)
