"""Sample annotation from another file, joined to the samples by name."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from models.datasets import formats, limits
from models.datasets.dataset import as_text, count, find_column, unique_names
from models.datasets.formats import cls, geo, parquet
from models.datasets.lines import open_lines
from models.datasets.text import table_from
from models.datasets.vocabulary import ANY_IDS, SAMPLE_IDS, key
from models.errors import InputError, examples

_FILE_ENDING = re.compile(r"(\.(sorted|aligned|sortedbycoord|out))*\.(bam|sam|cram|cel)(\.gz)?$")
_NAMING = {*SAMPLE_IDS, *ANY_IDS} - {"index", "unnamed0", "rowname", "rownames"}


@dataclass
class Labels:
    """A table of annotation as text. ``by_position`` marks a CLS file, which names no samples."""

    source: str
    table: pd.DataFrame
    by_position: bool = False
    notes: list[str] = field(default_factory=list)


def read_labels(labels: Any) -> Labels:
    """Read a table, a GEO file or a CLS file, or take a Series, DataFrame or mapping indexed by sample."""
    if isinstance(labels, Mapping | pd.Series):
        series = pd.Series(labels)
        labels = series.to_frame(series.name or "label")
    if isinstance(labels, pd.DataFrame):
        return Labels("the labels", _text_table(labels))
    path = Path(labels)
    if formats.suffix(path) in (".parquet", ".pq"):
        return Labels(str(path), _text_table(parquet.read_frame(path)))
    with open_lines(path, limits.TEXT_BYTES) as lines:
        if geo.recognises(lines):
            return Labels(str(path), geo.read_samples(lines))
    with open_lines(path, limits.SMALL_TABLE_BYTES) as lines:
        if cls.recognises(lines):
            classes, notes = cls.read(lines)
            return Labels(str(path), pd.DataFrame({"label": classes}), True, notes)
        return Labels(str(path), table_from(lines))


def _text_table(frame: pd.DataFrame) -> pd.DataFrame:
    table = parquet.with_index(frame)
    return (
        table.set_axis(unique_names(table.columns), axis="columns")
        .apply(as_text)
        .set_axis(range(1, len(table) + 1))
    )


def _loosely(name: str) -> str:
    """A sample's name without what R, spreadsheets and aligners do to it."""
    name, is_file = _FILE_ENDING.subn("", name.casefold())
    name = name.rpartition("/")[2] if is_file else name
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\W_]", ".", name))


@dataclass
class Join:
    """How sample names are looked up in tables of labels."""

    labels: list[Labels]
    on: str | None = None
    key: str | int | None = None

    def __post_init__(self) -> None:
        pattern = f".{{1,{self.key}}}" if str(self.key).isdecimal() else str(self.key or ".*")
        try:
            self._pattern = re.compile(pattern)
        except re.error as error:
            raise InputError(f"--join-key {self.key!r} is not a regular expression: {error}") from error
        tables = [labels.table for labels in self.labels]
        self.cells = frozenset(cell for table in tables for name in table for cell in table[name].tolist())
        # A header is weak evidence: it names samples in a table laid sideways, but may also name a gene.
        self._weights = {_loosely(name): 0.2 for table in tables for name in table}
        self._weights |= dict.fromkeys(map(_loosely, self.cells), 1.0) | {"": 0.0}

    def keys(self, names: list[str]) -> list[str]:
        if self.key is None:
            return names
        matches = map(self._pattern.search, names)
        return [(match[min(1, self._pattern.groups)] or "") if match else "" for match in matches]

    def share(self, names: list[str]) -> float:
        """How much of a list of names the labels account for."""
        if self.labels[0].by_position:
            sizes = [len(labels.table) for labels in self.labels]
            return float(len(names) in sizes)
        spaced = names[:: len(names) // 5000 + 1]
        parts = dict(zip(spaced, self.keys(spaced), strict=True)).values()
        return sum(self._weights.get(_loosely(part), 0) for part in parts) / max(len(spaced), 1)

    def annotation(self, names: list[str], data: str, notes: list[str]) -> pd.DataFrame:
        """The annotation of the samples that have a row, indexed by their names."""
        notes += [note for labels in self.labels for note in labels.notes]
        if self.labels[0].by_position:
            return self._by_position(names, data, notes)
        joined = pd.DataFrame()
        for labels in self.labels:
            table = self._by_name(labels, names, data, notes)
            shared = joined.index.intersection(table.index), joined.columns.intersection(table.columns)
            if (differs := joined.loc[shared].ne(table.loc[shared]) & joined.loc[shared].notna()).any(
                axis=None
            ):
                sample, column = differs.stack().idxmax()
                raise InputError(
                    f"{labels.source} and an earlier file disagree on {column!r} of sample {sample!r}"
                )
            joined = joined.combine_first(table)[list(dict.fromkeys([*joined, *table]))]
        return joined

    def _by_position(self, names: list[str], data: str, notes: list[str]) -> pd.DataFrame:
        table = pd.concat([labels.table for labels in self.labels])
        sources = " and ".join(labels.source for labels in self.labels)
        if len(table) != len(names):
            raise InputError(f"{sources} has {len(table)} labels, but {data} has {len(names)} samples")
        notes.append(f"The labels of {sources} follow the order of the samples, as CLS defines.")
        return table.set_axis(names)

    def _by_name(self, labels: Labels, names: list[str], data: str, notes: list[str]) -> pd.DataFrame:
        keys = self.keys(names)
        table = _upright(labels.table, keys)
        column = (
            find_column(table, self.on, labels.source)
            if self.on
            else _naming_column(table, keys, labels.source)
        )
        cells = table[column].tolist()
        found = _match(keys, cells)
        listed = set(filter(None, cells))
        if 2 * len(found) < min(len(set(keys)), len(listed)) or not found:
            lost, spare = (
                [name for name in keys if name not in found],
                sorted(listed.difference(found.values())),
            )
            raise InputError(
                f"{len(lost)} of the {len(keys)} samples of {data} ({examples(lost, 3)}) are not in column "
                f"{column!r} of {labels.source} ({examples(spare, 3) or 'empty'}); labels are joined by "
                "name: see --join-on and --join-key"
            )
        used = table[table[column].isin(found.values())].drop_duplicates()
        if (repeated := used[used[column].duplicated(keep=False)]).size:
            name = repeated[column].iloc[0]
            rows = examples(repeated.index[repeated[column] == name])
            raise InputError(f"{labels.source}, lines {rows}: {name!r} is repeated with different annotation")
        if loose := [f"{ours} = {theirs}" for ours, theirs in found.items() if ours != theirs]:
            notes.append(f"Matched {count(len(loose), 'name')} despite the spelling: {examples(loose, 3)}.")
        if spare := sorted(listed.difference(found.values())):
            notes.append(
                f"{labels.source} also lists {count(len(spare), 'sample')} with no data: {examples(spare)}."
            )
        pairs = {name: found[part] for name, part in zip(names, keys, strict=True) if part in found}
        rows = used.set_index(column, drop=False).loc[list(pairs.values())].set_axis(list(pairs))
        if len(set(pairs.values())) < len(pairs):
            notes.append(f"Some samples share a {column!r}; keep them in one fold with --groups {column!r}.")
        # A column that only repeats the sample names is dropped, unless it may be asked for as the patient.
        return (
            rows.drop(columns=column) if self.key is None and not key(column).startswith("patient") else rows
        )


def _match(names: list[str], cells: list[str]) -> dict[str, str]:
    """Name to cell: exactly, or else loosely where only one name and one cell can be meant."""
    ours, theirs = dict.fromkeys(filter(None, names)), set(filter(None, cells))
    found = {name: name for name in ours if name in theirs}
    if len(found) in (len(ours), len(theirs)):
        return found
    spellings = {_loosely(cell): cell for cell in theirs}
    here, there = Counter(map(_loosely, ours)), Counter(map(_loosely, theirs))
    return found | {
        name: spellings[loose] for name in ours if here[loose := _loosely(name)] == there[loose] == 1
    }


def _upright(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Mend a table that has its samples across the top, or that has no header."""
    header = table.columns.tolist()
    in_header = _match(names, header)
    if not in_header:
        return table
    whole = pd.concat([pd.DataFrame([header], columns=header, index=[table.index.min() - 1]), table])
    if len(in_header) > max(1, *(len(_match(names, table[column].tolist())) for column in header)):
        return (
            whole.T.iloc[1:]
            .set_axis(unique_names(whole.iloc[:, 0]), axis="columns")
            .set_axis(range(2, len(header) + 1))
        )
    columns = ["sample", "label"] if len(header) == 2 else [f"column {at + 1}" for at in range(len(header))]
    if len(header) == 2 and header[0] not in in_header.values():
        columns.reverse()
    return whole.set_axis(columns, axis="columns")


def _naming_column(table: pd.DataFrame, names: list[str], source: str) -> str:
    matches = {column: _match(names, table[column].tolist()) for column in table}
    named = [column for column in table if key(column) in _NAMING]
    # Ages and row counts match numbered samples by chance: numbers count only in a column meant for names.
    trusted = named or list(table)[:1]
    usable = [
        column
        for column, found in matches.items()
        if column in trusted or not all(map(str.isdecimal, found.values()))
    ]
    most = max(len(matches[column]) for column in usable)
    best, *rivals = (column for column in usable if len(matches[column]) == most)
    for rival in rivals if most else []:
        if not table[rival].map(_loosely).equals(table[best].map(_loosely)):
            raise InputError(
                f"{source}: both {best!r} and {rival!r} could name the samples; choose with --join-on"
            )
    return str(best)
