"""From sample annotation to classes, and to the samples that are used."""

import operator
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from models.datasets.dataset import count, find_column
from models.datasets.vocabulary import LABELS, MISSING_TEXT, SAMPLE_IDS, first_named, is_technical, key
from models.errors import InputError, examples

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def plain_value(value: str) -> str:
    """What stays the same when a value is typed in another way."""
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", " ".join(unicodedata.normalize("NFKC", value).split()).casefold())


def blank_missing(table: pd.DataFrame) -> pd.DataFrame:
    """NaN for every way of writing that a value is not known."""
    columns = {
        name: cells.mask(cells.str.casefold().isin(MISSING_TEXT)) for name, cells in table.astype(str).items()
    }
    return pd.DataFrame(columns, index=table.index)


def one_spelling(cells: pd.Series) -> pd.Series:
    """Give values that differ only in letter case or spacing their commonest spelling."""
    counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spelling = {value: usual.setdefault(plain_value(value), value) for value in counts.index}
    return cells if len(usual) == len(spelling) else cells.map(spelling)


def decimal_points(cells: pd.Series) -> pd.Series:
    """Write a column of numbers with decimal commas (an age of 61,5) with points."""
    given = cells.dropna()
    proven = given.str.fullmatch(r"-?\d+(,\d+)?").all() and given.str.contains(r",(?:\d{1,2}|\d{4,})$").any()
    return cells.str.replace(",", ".") if proven else cells


def _check_present(values: Iterable[str], cells: pd.Series, option: str) -> None:
    present = cells.dropna().unique().tolist()
    known = {*map(plain_value, present), *MISSING_TEXT}
    for value in values:
        if plain_value(value) not in known:
            raise InputError(
                f"{option}: no sample has {cells.name} {value!r}; the values are {examples(present, 12)}"
            )


def _among(cells: pd.Series, values: Iterable[str]) -> pd.Series:
    wanted = set(map(plain_value, values))
    return cells.map(plain_value, na_action="ignore").isin(wanted) | (
        cells.isna() & bool(wanted & MISSING_TEXT)
    )


def mostly_among(cells: pd.Series, values: Iterable[str]) -> bool:
    """Whether at least half of the cells that are filled hold one of the values."""
    return bool(_among(cells.dropna(), values).mean() >= 0.5)


@dataclass(frozen=True)
class Condition:
    """One ``--where``."""

    column: str
    sign: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{','.join(self.values)}"

    def holds(self, samples: pd.DataFrame, source: str) -> pd.Series:
        table = samples if "sample" in samples else samples.assign(sample=samples.index)
        cells = table[find_column(table, self.column, source)]
        if self.sign in _ORDERINGS:
            numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
            limit = pd.to_numeric(".".join(self.values), errors="coerce")
            if pd.isna(limit) or (text := cells[numbers.isna()].dropna()).size:
                found = self.values if pd.isna(limit) else text.unique()
                raise InputError(f"--where {self} compares numbers, but met {examples(found, 3)}")
            return _ORDERINGS[self.sign](numbers, limit)
        # A value may itself hold commas.
        values = next(
            (whole for mark in (",", ", ") if _among(cells, whole := [mark.join(self.values)]).any()),
            self.values,
        )
        _check_present(values, cells, f"--where {self}")
        return _among(cells, values) == (self.sign != "!=")


def conditions(where: str | Iterable[str] | Mapping[str, Any] | None) -> list[Condition]:
    if isinstance(where, Mapping):
        return [Condition(column, "=", tuple(map(str, listed(values)))) for column, values in where.items()]
    found = []
    for text in listed(where):
        if not (match := re.fullmatch(r"\s*(.+?)\s*(!=|<=|>=|==?|<|>)(.+)", text)):
            raise InputError(f"--where expects COLUMN=VALUE, as in split=train, not {text!r}")
        found.append(Condition(match[1], match[2], tuple(value.strip() for value in match[3].split(","))))
    return found


def listed(values: Any) -> list[Any]:
    """One value, several or None, as a list."""
    return (
        []
        if values is None
        else list(values)
        if isinstance(values, list | tuple | set | frozenset)
        else [values]
    )


def choose_target(samples: pd.DataFrame, source: str, *, required: bool) -> str | None:
    """The column of classes, when its name or the lack of any rival shows which it is."""
    if (named := first_named(list(samples), LABELS)) is not None:
        return named
    columns = [name for name in samples if key(name) not in SAMPLE_IDS] or list(samples)
    classes = {name: one_spelling(samples[name]).dropna().unique() for name in columns}
    fitting = [name for name, values in classes.items() if 2 <= len(values) <= max(2, len(samples) // 2)]
    if len(classes) == 1:
        return str(next(iter(classes)))
    # Batch and sex are recorded in most studies and predicted in few, so they have to be asked for.
    if len(fitting) == 1 and not is_technical(fitting[0]) and key(fitting[0]) not in ("sex", "gender"):
        return str(fitting[0])
    if not required:
        return None
    likeliest = sorted(fitting or classes, key=lambda name: len(classes[name]))[:10]
    choices = "; ".join(
        f"{name!r} ({examples((' '.join(value.split())[:24] for value in classes[name]), 3)})"
        for name in likeliest
    )
    raise InputError(f"say which column of {source} holds the classes with --target: {choices}")


def classes_from(
    cells: pd.Series, rename: Mapping[Any, Any], missing: Collection[str], notes: list[str]
) -> pd.Series:
    """The class of each sample; NaN where it is unknown or declared missing."""
    new_names = {str(old): str(new) for old, new in rename.items()}
    others = new_names.pop("*", None)
    _check_present(new_names, cells, "--rename")
    _check_present(missing, cells, "--missing")
    cells = cells.mask(_among(cells, missing))
    loosely = {plain_value(old): new for old, new in new_names.items()}
    # An exact spelling wins, so that classes which differ only in case (Aa, aa) can be kept apart.
    renamed = cells.map(
        lambda old: new_names.get(old, loosely.get(plain_value(old), others or old)), na_action="ignore"
    )
    if rename:
        notes.append(f"Renamed classes: {', '.join(f'{old} to {new}' for old, new in rename.items())}.")
    y = one_spelling(renamed.astype(str))
    if changed := sorted(
        {f"{old!r} as {new!r}" for old, new in zip(renamed.dropna(), y.dropna(), strict=True) if old != new}
    ):
        notes.append(f"Read the label {examples(changed)}.")
    return y


def leave_out(kept: pd.Series, dropped: pd.Series, reason: str, notes: list[str]) -> pd.Series:
    """Drop samples from the mask ``kept``, and say which and why."""
    if len(names := kept.index[kept & dropped]):
        notes.append(f"Left out {count(len(names), 'sample')} {reason}: {examples(names)}.")
    return kept & ~dropped
