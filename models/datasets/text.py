"""Delimited text as people save it: which separator, where the header is, and small tables of text."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pandas as pd

from models.datasets import limits
from models.datasets.dataset import unique_names
from models.datasets.lines import Lines, open_lines
from models.datasets.numbers import LOOKS_NUMERIC
from models.datasets.vocabulary import ID_COLUMNS, key
from models.errors import InputError

type Row = tuple[int, list[str]]


def split_line(
    line: str, delimiter: str, more: Iterable[tuple[int, str]] = (), quote: str = '"'
) -> list[str]:
    """The cells of a line without stray spaces. A quoted cell may run on into ``more`` lines."""
    if quote not in line:
        cells = line.split(None if delimiter == " " else delimiter)
    else:
        lines = chain([line.strip(" ")], (text for _, text in more))
        try:
            cells = next(csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True))
        except csv.Error:
            cells = [line]  # An unclosed quote. The caller reports the row as ragged.
    return [cell.strip() for cell in cells]


def filled_width(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((position for position in range(len(cells), 0, -1) if cells[position - 1]), 0)


def fit_row(cells: list[str], width: int, source: str, number: int) -> list[str]:
    """Drop empty cells past the header's width, and refuse a ragged row."""
    if len(cells) < width or any(cells[width:]):
        found, cause = (
            (len(cells), "truncated") if len(cells) < width else (filled_width(cells), "misaligned")
        )
        raise InputError(
            f"{source}, line {number}: {found} cells where the header has {width}; is the row {cause}, "
            "or a quote unclosed?"
        )
    return cells[:width]


def find_delimiter(lines: Lines) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    head = [line for _, line in lines.peek(60)] or [""]
    head = [line for line in head if not line.startswith("#")] or head
    if 2 * sum("\t" in line for line in head) > len(head):
        return "\t"

    def agreement(delimiter: str) -> float:
        widths = [len(split_line(line, delimiter)) for line in head]
        return max(Counter(width for width in widths if width > 1).values(), default=0) / len(head)

    shares = {delimiter: agreement(delimiter) for delimiter in "\t;,|"}
    best = max(shares, key=shares.__getitem__)
    if shares[best] < 0.5 and agreement(" ") >= max(0.5, shares[best]):
        return " "
    # A few commas in a one-column list are not separators.
    return best if shares[best] >= 0.2 else "\t"


def peek_rows(lines: Lines, delimiter: str, count: int = 200) -> list[Row]:
    head = iter(lines.peek(count))
    return [(number, split_line(line, delimiter, head)) for number, line in head]


def skip_titles(lines: Lines, delimiter: str) -> None:
    """Move past comments and titles to the first row of the table."""
    while lines.peek(1) and lines.peek(1)[0][1].startswith(("# ", "##", "#\n", "sep=")):
        next(lines)
    rows = peek_rows(lines, delimiter, 60)
    if not rows:
        raise InputError(f"{lines.source} holds no table")
    counts = Counter(filled_width(cells) for _, cells in rows)
    width = max(counts, key=lambda width: width * counts[width] if width > 1 else 0)
    start = next(
        (rows[at][0] for at in range(len(rows)) if not _is_title(rows[at : at + 3], width)), rows[0][0]
    )
    while lines.peek(1)[0][0] < start:
        next(lines)


def _is_title(rows: list[Row], width: int) -> bool:
    (number, cells), *below = rows
    filled, comment = filled_width(cells), cells[0].startswith("#")
    if filled < width - 1 or 2 * sum(map(bool, cells)) < width - 1 or (comment and filled == 1):
        return True
    if not below or (filled >= width and not comment):
        return False
    if comment and below[0][1][0].startswith("#"):
        return True
    # One cell short: either a title, or R's header, which leaves out the cell above the row names.
    if filled == 1 and (" " in cells[0] or len(cells) > 1 or below[0][0] > number + 1):
        return True
    return _is_header(below[0][1], below[-1][1])


def _is_header(cells: list[str], following: list[str]) -> bool:
    def has_numbers(row: list[str]) -> bool:
        return any(map(LOOKS_NUMERIC.fullmatch, row[1:]))

    distinct_words = not has_numbers(cells) and len(set(cells)) == len(cells)
    return key(cells[0]) in ID_COLUMNS or (distinct_words and has_numbers(following))


def read_header(lines: Lines, delimiter: str) -> list[str]:
    """The column names, with "" above the row names where R left that cell out."""
    cells = split_line(lines.take("its header")[1], delimiter, lines)
    names = cells[: filled_width(cells)]
    rows = [row for _, row in peek_rows(lines, delimiter, 20)]
    overhanging = sum(filled_width(row) == len(names) + 1 for row in rows)
    if len(cells) > len(names) and key(names[0]) in ID_COLUMNS:
        return [*names, ""] if overhanging else names
    return ["", *names] if 2 * overhanging > len(rows) else names


def _rows(lines: Lines, delimiter: str) -> Iterator[Row]:
    for number, line in lines:
        if not line.startswith("# "):
            yield number, split_line(line, delimiter, lines)


def read_table(path: str | Path, header: bool = True) -> pd.DataFrame:
    """Read a small delimited file or sheet as text.

    Parameters
    ----------
    path : str or Path
        Text with any usual separator and encoding, gzipped or not, or a workbook.
    header : bool
        Whether the first row names the columns. If not, it is data and the columns are 0, 1, ...

    Returns
    -------
    DataFrame
        Cells without stray spaces, "" where empty or left off the end of a row. The index is the line number.
    """
    with open_lines(Path(path), limits.SMALL_TABLE_BYTES) as lines:
        return table_from(lines, header)


def table_from(lines: Lines, header: bool = True) -> pd.DataFrame:
    delimiter = find_delimiter(lines)
    skip_titles(lines, delimiter)
    number = lines.peek(1)[0][0]
    names = read_header(lines, delimiter)
    rows = {} if header else {number: names}
    for number, cells in _rows(lines, delimiter):
        rows[number] = fit_row(cells + [""] * (len(names) - len(cells)), len(names), lines.source, number)
        limits.check_limit(lines.source, len(rows), limits.ROWS, "rows")
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=range(len(names)), dtype=str)
    used = [position for position, name in enumerate(names) if name or table[position].ne("").any()]
    return table[used].set_axis(
        unique_names(names[at] for at in used) if header else range(len(used)), axis=1
    )
