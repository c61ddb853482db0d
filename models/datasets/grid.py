"""A block of numbers with text around it: what every reader returns, and how rows of text become one."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.datasets import limits
from models.datasets.dataset import unique_names
from models.datasets.numbers import LOOKS_NUMERIC, BadCell, decimal_mark, parse_numbers
from models.datasets.text import fit_row, split_line
from models.datasets.vocabulary import MISSING_NUMBERS, describes_samples
from models.errors import InputError

_BLOCK_LENGTH = 1 << 21


@dataclass(frozen=True)
class Hints:
    """What the caller knows before a file is opened."""

    annotation: frozenset[str] = frozenset()  # Case-folded names that are not expression.
    of_samples: frozenset[str] = frozenset()  # Those of them that are known to describe the samples.
    labelled: frozenset[str] = frozenset()  # Every cell of the labels; the sample names are among them.
    known_genes: frozenset[str] = frozenset()
    decimal: str | None = None
    spool: IO[bytes] | None = None  # Where a table or GCT file puts its numbers, in place of memory.


@dataclass
class Grid:
    """A file's content the way round that the file has it."""

    source: str
    values: Floats
    columns: list[str]
    side: pd.DataFrame  # The text columns, a row for each row of values.
    top: dict[str, list[str]] = field(default_factory=dict)  # The text rows, a cell for each column.
    genes_in: str | None = None  # Where the format defines it.
    names: str | None = None  # The side column that names the rows, where the format defines it.
    target: str | None = None  # The annotation that holds the classes, where the format defines it.
    row_word: str = "line"  # What the index of `side` counts, for messages.
    notes: list[str] = field(default_factory=list)


def is_text(cells: Iterable[str]) -> bool:
    """Whether most of the cells that hold anything hold something other than a number."""
    votes = [not LOOKS_NUMERIC.fullmatch(cell) for cell in cells if cell.casefold() not in MISSING_NUMBERS]
    return 2 * sum(votes) > len(votes)


class Body:
    """The rows under a header, cut into text cells and numbers.

    Iterating yields the numbers a few rows at a time; :meth:`grid` collects them.
    """

    def __init__(
        self,
        source: str,
        lines: Iterator[tuple[int, str]],
        header: list[str],
        text: Collection[int],
        *,
        delimiter: str = "\t",
        quote: str = '"',
        decimal: str | None = None,
    ) -> None:
        self.source, self.lines, self.header = source, lines, header
        self.delimiter, self.quote, self.decimal = delimiter, quote, decimal
        self.text = sorted(text)
        self.numeric = sorted(set(range(len(header))).difference(text))
        if not self.numeric:
            raise InputError(f"{source} has no column of numbers; sample annotation belongs with --labels")
        self.side: dict[int, list[str]] = {}
        self.top: dict[str, list[str]] = {}
        self._before, self._after = self.numeric[0], len(header) - 1 - self.numeric[-1]
        self._one_run = self._before + self._after == len(self.text) and self._before < 100
        self._leading = re.compile(
            f"(?:{quote}[^{quote}]*{quote}[{delimiter}]|[^{quote}{delimiter}]*[{delimiter}]){{{self._before}}}"
        )

    def _cut_quickly(self, line: str) -> tuple[list[str], str] | None:
        """Cut a regular line without touching its numbers one by one; None if it is not regular."""
        if not self._one_run or not (leading := self._leading.match(line)):
            return None
        numbers, *trailing = line[leading.end() :].rsplit(self.delimiter, self._after)
        if self.quote in numbers or numbers.count(self.delimiter) != len(self.numeric) - 1:
            return None
        if self.delimiter == " " and ("  " in line or line[0] == " "):
            return None
        cells = split_line(leading[0] + self.delimiter.join(trailing), self.delimiter, quote=self.quote)
        if len(trailing) != self._after or any(cell.count(self.quote) % 2 for cell in trailing):
            return None
        cells = (cells + [""] * len(self.text))[: len(self.text)]
        numbers = numbers.replace(self.delimiter, "\n")
        return cells, numbers if line.endswith("\n") and not trailing else numbers + "\n"

    def _cut(self, number: int, line: str) -> tuple[list[str], str]:
        cells = split_line(line, self.delimiter, self.lines, self.quote)
        if self.quote in line and any(
            "\n" in cell and cell.count(self.delimiter) >= len(self.numeric) for cell in cells
        ):
            raise InputError(f"{self.source}, line {number}: a quote is not closed")
        cells = fit_row(cells, len(self.header), self.source, number)
        numbers = [cells[position] for position in self.numeric]
        if self.quote in line:
            numbers = [cell.replace("\n", " ") for cell in numbers]
        return [cells[position] for position in self.text], "\n".join(numbers) + "\n"

    def _rows(self) -> Iterator[tuple[int, str]]:
        for number, line in self.lines:
            if line.startswith("# "):
                continue
            cells, numbers = self._cut_quickly(line) or self._cut(number, line)
            name = next(filter(None, cells), "")
            # A row of words, such as the classes, may stand under the header or go by a telling name.
            if (not self.side or describes_samples(name)) and self._is_annotation(numbers):
                self.top[unique_names([*self.top, name])[-1]] = [
                    cell.strip() for cell in numbers.split("\n")[:-1]
                ]
                continue
            self.side[number] = cells
            if len(self.side) > limits.ROWS:
                limits.check_limit(self.source, len(self.side), limits.ROWS, "rows")
            yield number, numbers

    def _is_annotation(self, numbers: str) -> bool:
        return len(self.numeric) > 1 and is_text(cell.strip() for cell in numbers.split("\n", 200)[:-1])

    def _blocks(self) -> Iterator[tuple[list[int], str]]:
        line_numbers, rows, length = [], [], 0
        for number, numbers in self._rows():
            line_numbers.append(number)
            rows.append(numbers)
            length += len(numbers)
            if length >= _BLOCK_LENGTH:
                yield line_numbers, "".join(rows)
                line_numbers, rows, length = [], [], 0
        if rows:
            yield line_numbers, "".join(rows)

    @contextmanager
    def _locating(self, line_numbers: list[int]) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            row, column = divmod(bad.position, len(self.numeric))
            place = f"line {line_numbers[row]}, column {self.header[self.numeric[column]]!r}"
            raise InputError(f"{self.source}, {place}: {bad.problem}") from None

    def _parse(self, line_numbers: list[int], cells: str, decimal: str) -> Floats:
        with self._locating(line_numbers):
            return parse_numbers(cells, decimal).reshape(len(line_numbers), len(self.numeric))

    def __iter__(self) -> Iterator[Floats]:
        # Arrow parses without the GIL, so it works on earlier blocks while the next one is cut.
        with ThreadPoolExecutor(2) as pool:
            parsing: deque[Future[Floats]] = deque()
            for line_numbers, cells in self._blocks():
                with self._locating(line_numbers):
                    self.decimal = self.decimal or decimal_mark(cells, self.delimiter)
                parsing.append(pool.submit(self._parse, line_numbers, cells, self.decimal or "."))
                if len(parsing) > 2:
                    yield parsing.popleft().result()
            yield from (block.result() for block in parsing)

    def grid(self, spool: IO[bytes] | None = None) -> Grid:
        """Read everything, into a buffer that grows in place; or write the numbers to ``spool``."""
        buffer, size = bytearray(), 0
        for block in self:
            size += block.size
            limits.check_limit(self.source, size, limits.VALUES, "values")
            if spool:
                spool.write(block.data)
            else:
                buffer += block.data
        return self.outline() if spool else self._around(np.frombuffer(buffer).reshape(-1, len(self.numeric)))

    def outline(self) -> Grid:
        """Read the text alone; zeros that take no memory stand in for the numbers."""
        deque(self._rows(), maxlen=0)
        return self._around(np.broadcast_to(0.0, (len(self.side), len(self.numeric))))

    def _around(self, values: Floats) -> Grid:
        names = unique_names(self.header[position] for position in self.text)
        side = pd.DataFrame(list(self.side.values()), index=list(self.side), columns=names, dtype=str)
        return Grid(self.source, values, [self.header[position] for position in self.numeric], side, self.top)
