"""From any identifier to a gene of the index, without guessing."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from models.arrays import Integers
from models.datasets.frames import GeneKey
from models.errors import check_choice
from models.literature.gene_maps import read_gene_map
from models.literature.index import AMBIGUOUS, HUMAN, UNKNOWN, Index, open_index
from models.literature.organism import foreign_sign
from models.literature.spellings import (
    NO_SYMBOL,
    Names,
    current_key,
    key_of,
    symbols_of_date,
    unwrapped,
    without_repeat_number,
)

NEARLY_ALL = 0.9
_INTEGER = re.compile(r"X?(\d{1,10})(?:\.0)?")
_SYMBOL_AND_ENTREZ = re.compile(r"(\D.*?)(?:[|._]| \()(\d{1,10})\)?")
_LIST = re.compile(r"///|[;,]")
_LABEL = re.compile(r"[A-Za-z]\d+")
_SERIAL_NUMBER = re.compile(r"\d{4}|\.AT$")


@dataclass(frozen=True)
class Resolved:
    """Identifiers and the genes they stand for."""

    ids: Names
    given: Names  # the symbol from a map or from the file itself, "" if none
    genes: Integers  # rows of the index; negative when unknown or ambiguous
    foreign: str | None  # why the identifiers look like another organism's
    entrez: bool  # whether bare integers were read as Entrez ids


def gene_symbols(
    genes: Sequence[str] | pd.Index,
    *,
    symbols: Mapping[str, str] | None = None,
    gene_map: str | Path | None = None,
    id_type: str = "auto",
) -> list[str]:
    """The best symbol for each identifier, or "" if there is none.

    Parameters
    ----------
    genes : sequence of str
        Symbols, Entrez or Ensembl ids, accessions or probes.
    symbols : mapping, optional
        The symbol that the data file gives for each identifier.
    gene_map : path, optional
        A ``.chip`` or two-column file from identifiers to genes. It overrides the rest.
    id_type : {"auto", "entrez"}
        "entrez" declares that bare integers are Entrez ids.
    """
    index = open_index()
    found = resolve(index, *name_columns(genes, symbols, gene_map, id_type))
    current = index.genes["symbol"].take(np.maximum(found.genes, 0)).to_pylist()
    return [
        now if gene >= 0 else given
        for now, gene, given in zip(current, found.genes, found.given, strict=True)
    ]


def name_columns(
    genes: Sequence[str] | pd.Index,
    symbols: Mapping[str, str] | None,
    gene_map: str | Path | None,
    id_type: str,
) -> tuple[Names, Names, Names, bool]:
    """The arguments of `resolve`, which can be hashed."""
    check_choice("identifier type", id_type, ["auto", "entrez"])
    if not (isinstance(genes, pd.Index) and genes.dtype == "str"):
        genes = pd.Index(list(map(str, np.asarray(genes, dtype=object).tolist())), dtype="str")
    pairs = () if symbols is None else symbols.items()
    given = {str(key): name for key, name in pairs if isinstance(name, str)}
    ids, carried = _own_columns(GeneKey(genes, given))
    mapped = {} if gene_map is None else read_gene_map(Path(gene_map), ids)
    return ids, carried, _column(ids, mapped), id_type == "entrez"


@lru_cache(maxsize=4)
def _own_columns(table: GeneKey) -> tuple[Names, Names]:
    ids = tuple(map(str, table.genes.tolist()))
    return ids, _column(ids, table.symbols)


def _column(ids: Names, names: Mapping[str, str]) -> Names:
    return tuple([names.get(key, "") for key in ids]) if names else ()


@lru_cache(maxsize=16)
def resolve(
    index: Index, ids: Names, carried: Names = (), mapped: Names = (), declared: bool = False
) -> Resolved:
    """Resolve each identifier by its mapped name, else its carried symbol, else itself."""
    blank = ("",) * len(ids)
    carried, mapped = (
        tuple("" if key_of(name) in NO_SYMBOL else name.strip() for name in column) or blank
        for column in (carried, mapped)
    )
    by_map, map_sign, _ = _resolve_column(index, mapped, declared)
    by_symbol, symbol_sign, _ = _resolve_column(index, carried, False)
    by_id, id_sign, entrez = _resolve_column(index, ids, declared)
    own = np.where(by_symbol >= 0, by_symbol, by_id)
    # Carried symbols in another case do not outweigh identifiers that are plainly human.
    foreign = id_sign or (symbol_sign if np.mean(by_id >= 0) < 0.5 else None) if ids else None
    if foreign:
        own[:] = UNKNOWN
    has_map = np.array([bool(name) for name in mapped], dtype=bool)
    if has_map.any():  # a map to human orthologues is how another organism's data asks for a human ranking
        foreign = map_sign
    given = tuple(first or second for first, second in zip(mapped, carried, strict=True))
    return Resolved(ids, given, np.where(has_map, by_map, own), foreign, entrez)


def _resolve_column(index: Index, names: Names, declared: bool) -> tuple[Integers, str | None, bool]:
    names = tuple(map(without_repeat_number, names))
    distinct = [name for name in dict.fromkeys(names) if name]
    numbers = {name: int(match[1]) for name in distinct if (match := _INTEGER.fullmatch(name))}
    words = [name for name in distinct if name not in numbers]
    genes = _by_name(index, words)
    sign = foreign_sign(words, [genes[name] != UNKNOWN for name in words]) if index.taxon == HUMAN else None
    if sign:
        return np.full(len(names), UNKNOWN), sign, False

    # Among labels such as V1, V2, ... or yeast symbols, a few are human aliases by accident.
    short = [name for name in words if not _SERIAL_NUMBER.search(name) and not name.endswith("_at")]
    if sum(genes[name] != UNKNOWN for name in short) < len(short) / 2:
        genes.update(dict.fromkeys(short, UNKNOWN))
    genes.update(dict.fromkeys(_labels(short), UNKNOWN))

    values = np.array(list(numbers.values()), dtype=np.int64)
    rows = index.rows(values)
    mostly_numbers = len(numbers) > len(words)
    entrez = (
        bool(numbers)
        and not _are_row_numbers(values)
        and (declared or (mostly_numbers and bool(np.mean(rows >= 0) >= NEARLY_ALL)))
    )
    if entrez:
        genes.update(zip(numbers, rows.tolist(), strict=True))
    return np.array([genes.get(name, UNKNOWN) for name in names], dtype=np.int64), None, entrez


def _are_row_numbers(values: Integers) -> bool:
    """Row numbers fill their range, even after some filtering. Entrez ids are spread over millions."""
    return len(values) > 2 and len(values) > (np.ptp(values) + 1) / 3


def _labels(names: list[str]) -> list[str]:
    """P1, P2, ... are column labels when most names run so, although many are aliases too."""
    numbered = [name for name in names if _LABEL.fullmatch(name)]
    counts = Counter(name[0] for name in numbered)
    return [name for name in numbered if counts[name[0]] > max(5, len(names) / 2)]


def _by_name(index: Index, names: list[str]) -> dict[str, int]:
    if not names:
        return {}
    keys = {name: current_key(key_of(name)) for name in names}
    known = index.look_up(list(keys.values()))
    genes = {name: known.get(key, UNKNOWN) for name, key in keys.items()}

    # A name that is not known as written may have other readings, which must agree.
    readings = {name: _readings(name, key) for name, key in keys.items() if key not in known}
    known = index.look_up([key for options in readings.values() for key in options])
    for name, options in readings.items():
        if found := {known[key] for key in options if key in known}:
            if _LIST.search(name) and not all(key in known for key in options):
                found.add(UNKNOWN)
            genes[name] = found.pop() if len(found) == 1 else AMBIGUOUS
    unread = [name for name in readings if genes[name] == UNKNOWN or "|" in name]
    return genes | _by_number(index, unread, genes)


def _readings(name: str, key: str) -> list[str]:
    if _LIST.search(name):  # several genes, of which the probe may measure any
        return [current_key(key_of(part)) for part in _LIST.split(name) if part.strip()]
    if "|" in name:  # several names of one gene
        return [
            inner for part in map(key_of, name.split("|")) for inner in (current_key(part), *unwrapped(part))
        ]
    return symbols_of_date(key) or unwrapped(key)


def _by_number(index: Index, names: list[str], genes: dict[str, int]) -> dict[str, int]:
    """Names that end in a number: an Entrez id (``TP53|7157``), or R's count of a repeat (``TP53.1``)."""
    pairs = [match for name in names if (match := _SYMBOL_AND_ENTREZ.fullmatch(name))]
    if not pairs:
        return {}
    rows = index.rows(np.array([int(match[2]) for match in pairs])).tolist()
    keys = [current_key(key_of(match[1])) for match in pairs]
    known = index.look_up(keys)
    agree = [known.get(key) == row for key, row in zip(keys, rows, strict=True)]
    # Where most symbols confirm their numbers, the number also speaks for a symbol that has lapsed.
    are_entrez = sum(agree) >= len(pairs) / 2
    found = {}
    for match, row, confirmed in zip(pairs, rows, agree, strict=True):
        if confirmed or ((are_entrez or match[1] == "?") and row >= 0):
            found[match[0]] = row
        elif match[1] in genes and len(match[2]) <= 2:
            found[match[0]] = genes[match[1]]
    return found
