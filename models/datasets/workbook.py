"""Spreadsheets. A sheet becomes tab-separated lines, so it is read by the same rules as text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from models.datasets import limits
from models.datasets.extras import import_extra
from models.errors import InputError, examples

_WORKBOOK = re.compile(r"(.*\.(?:xlsx|xlsm|xlsb|xls|ods))(?:#(.+))?", re.IGNORECASE)
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """``book.xlsx#labels`` is the sheet ``labels`` of ``book.xlsx``."""
    match = _WORKBOOK.fullmatch(str(path))
    return (Path(match[1]), match[2]) if match else (path, None)


def is_workbook(path: Path) -> bool:
    """Judged by content too: sequencing centres often name a tab-separated file ``.xls``."""
    file, _ = split_sheet(path)
    if not _WORKBOOK.fullmatch(str(file)) or not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(4) in _SIGNATURES


def sheet_lines(path: Path) -> Iterator[str]:
    file, name = split_sheet(path)
    calamine = import_extra("python_calamine", "excel", file)
    try:
        _check_size(file)
        with calamine.CalamineWorkbook.from_path(file) as book:
            shown = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
            ]
            sheet = _named_sheet(book, name, file) if name else _only_table(book, shown, file)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{file} is not a readable workbook: {error}") from error
    for row in sheet.iter_rows():
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(map(_as_typed, row))
        yield line.getvalue()


def _check_size(file: Path) -> None:
    size = file.stat().st_size
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
    limits.check_limit(str(file), size, limits.WORKBOOK_BYTES, "bytes in an unpacked workbook")


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _named_sheet(book: Any, name: str, file: Path) -> Any:
    for title in book.sheet_names:
        if title.casefold() == name.casefold() and (sheet := _sheet(book, title)).height:
            return sheet
    raise InputError(
        f"{file} has no table on a sheet {name!r}; its sheets are {examples(book.sheet_names, 20)}"
    )


def _only_table(book: Any, names: list[str], file: Path) -> Any:
    filled = [sheet for name in names if (sheet := _sheet(book, name)).height]
    tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if not tables:
        raise InputError(f"{file} is empty")
    if len(tables) > 1:
        titles = examples((sheet.name for sheet in tables), 20)
        raise InputError(f"{file} has several sheets ({titles}); name one, as in '{file}#{tables[0].name}'")
    return tables[0]


def _as_typed(cell: object) -> object:
    """A workbook stores sample 12 as 12.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
