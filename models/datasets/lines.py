"""A file as numbered lines of text, whatever its compression or encoding."""

import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from models.datasets import limits
from models.datasets.limits import check_limit
from models.datasets.workbook import is_workbook, sheet_lines
from models.errors import InputError

_HEAD_BYTES = 1 << 24
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PART_CHARACTER = bytes(range(128, 256))
_BLANK = re.compile(r'[\s,;|"]*')


class Lines:
    """The non-blank lines of a file as ``(number, text)``, with a look ahead."""

    def __init__(
        self, source: str, lines: Iterable[str], size: float = 0, limit: float = float("inf")
    ) -> None:
        self.source = source
        self.size = size
        self._ahead: deque[tuple[int, str]] = deque()
        self._rest = self._numbered(lines, limit)

    def _numbered(self, lines: Iterable[str], limit: float) -> Iterator[tuple[int, str]]:
        length = 0
        for number, line in enumerate(lines, 1):
            length += len(line)
            if length > limit or len(line) > limits.LINE_LENGTH:
                check_limit(self.source, len(line), limits.LINE_LENGTH, "characters in a line")
                check_limit(self.source, length, int(limit), "bytes of text")
            if not _BLANK.fullmatch(line):
                yield number, line.lstrip("\ufeff")

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> tuple[int, str]:
        return self._ahead.popleft() if self._ahead else next(self._rest)

    def take(self, what: str) -> tuple[int, str]:
        """The next line, which the format requires."""
        for line in self:
            return line
        raise InputError(f"{self.source} ends before {what}; is it truncated?")

    def peek(self, count: int = 200) -> list[tuple[int, str]]:
        """Up to ``count`` coming lines, without using them up; fewer if they are very long."""
        length = sum(len(line) for _, line in self._ahead)
        while len(self._ahead) < count and (length < 500_000 or len(self._ahead) < 6):
            if (line := next(self._rest, None)) is None:
                break
            self._ahead.append(line)
            length += len(line[1])
        return list(islice(self._ahead, count))


class _SmallReads(io.BufferedReader):
    """Stops gzip reading far ahead, so that the position on disk shows how much it has used."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(min(size or 0, 4096))


def check_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_file():
        raise InputError(f"{path} is not a file")


@contextmanager
def open_bytes(path: Path) -> Iterator[tuple[Any, IO[bytes]]]:
    """The content of a file, gunzipped if need be, and the file on disk."""
    check_file(path)
    try:
        with path.open("rb") as disk, _SmallReads(io.FileIO(path)) as packed:
            gzipped = disk.peek(2).startswith(b"\x1f\x8b")
            yield (gzip.GzipFile(fileobj=packed), packed) if gzipped else (disk, disk)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a truncated or damaged gzip file; download it again") from error


@contextmanager
def open_lines(path: Path, limit: int | None) -> Iterator[Lines]:
    """Open text, or a sheet as tab-separated text. ``limit`` is in bytes; None is for streaming."""
    source = str(path)
    if is_workbook(path):
        yield Lines(source, sheet_lines(path))
        return
    with open_bytes(path) as (content, disk):
        head = content.read(_HEAD_BYTES)
        # How far the head expanded tells the whole size at once; gzip's own record of it wraps at 4 GiB.
        growth = path.stat().st_size / max(disk.tell(), 1)
        if limit is not None:
            check_limit(source, len(head) * growth, limit, "bytes of text")
            check_limit(source, sum(map(head.count, b",\t\n")) * growth * 0.9, limits.VALUES, "values")
        size, encoding = (
            len(head) * growth,
            _encoding(head.rstrip(_PART_CHARACTER) if growth > 1 else head, source),
        )
        del head
        content.seek(0)
        text = io.TextIOWrapper(content, encoding=encoding)
        lines = Lines(
            source, iter(partial(text.readline, limits.LINE_LENGTH + 1), ""), size, limit or float("inf")
        )
        try:
            if not lines.peek(1):
                raise InputError(f"{source} is empty")
            if "\0" in lines.peek(1)[0][1]:
                raise _not_text(source)
            yield lines
        except UnicodeDecodeError as error:
            place = error.object[max(error.start - 20, 0) : error.end]
            raise InputError(
                f"{source} stops being {encoding} text at {place!r}; save it as UTF-8"
            ) from error


def _encoding(head: bytes, source: str) -> str:
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    if not matches:
        raise _not_text(source)
    # Nearly any bytes are valid Windows-1252, so it comes last.
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _not_text(source: str) -> InputError:
    return InputError(f"{source} is not text or a format that can be read; unpack it, or export it as CSV")
