"""From any identifier to a gene of the index, without guessing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from models.arrays import Integers
from models.errors import check_choice
from models.literature.index import AMBIGUOUS, HUMAN, UNKNOWN, Index, open_index
from models.literature.organism import foreign_sign
from models.literature.spellings import current_key, key_of, symbols_of_date, unwrapped

NEARLY_ALL = 0.9
_INTEGER = re.compile(r"X?(\d{1,10})(?:\.0)?")
_SYMBOL_AND_ENTREZ = re.compile(r"([^|]*)\|(\d{1,10})|(\D.*)\.(\d{1,10})")
_SEVERAL = re.compile(r"\s*(?:///|[|;,])\s*")
_SERIAL_NUMBER = re.compile(r"\d{4}|\.AT$")
_NO_SYMBOL = frozenset({"", "NA", "N.A", "NAN", "NULL", "NONE"})

type Names = tuple[str, ...]


@dataclass(frozen=True)
class Resolved:
    """Identifiers and the genes they stand for."""

    ids: Names
    given: Names  # the symbol from a map or from the file itself, "" if none
    genes: Integers  # rows of the index; negative when unknown or ambiguous
    foreign: str | None  # why the identifiers look like another organism's
    entrez: bool  # whether bare integers were read as Entrez ids


def gene_symbols(
    genes: Sequence[str],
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
    genes: Sequence[str], symbols: Mapping[str, str] | None, gene_map: str | Path | None, id_type: str
) -> tuple[Names, Names, Names, bool]:
    """The arguments of `resolve`, which can be hashed."""
    check_choice("identifier type", id_type, ["auto", "entrez"])
    ids = tuple(map(str, np.asarray(genes, dtype=object).tolist()))
    mapped = None
    if gene_map is not None:
        from models.literature.gene_maps import read_gene_map

        mapped = read_gene_map(Path(gene_map), ids)
    return ids, _column(ids, symbols), _column(ids, mapped), id_type == "entrez"


def _column(ids: Names, names: Mapping[str, str] | None) -> Names:
    if names is None:
        return ()
    by_id = {str(key): name for key, name in names.items() if isinstance(name, str)}
    return tuple([by_id.get(key, "") for key in ids])


@lru_cache(maxsize=16)
def resolve(
    index: Index, ids: Names, carried: Names = (), mapped: Names = (), declared: bool = False
) -> Resolved:
    """Resolve each identifier by its mapped name, else its carried symbol, else itself."""
    blank = ("",) * len(ids)
    carried, mapped = (
        tuple("" if key_of(name) in _NO_SYMBOL else name.strip() for name in column) or blank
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
    distinct = [name for name in dict.fromkeys(name.strip() for name in names) if name]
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
    return np.array([genes.get(name.strip(), UNKNOWN) for name in names], dtype=np.int64), None, entrez


def _are_row_numbers(values: Integers) -> bool:
    """Row numbers fill their range, even after some filtering. Entrez ids are spread over millions."""
    return len(values) > 2 and len(values) > (np.ptp(values) + 1) / 3


def _by_name(index: Index, names: list[str]) -> dict[str, int]:
    if not names:
        return {}
    keys = [current_key(key_of(name)) for name in names]
    known = index.look_up(keys)
    genes = {name: known.get(key, UNKNOWN) for name, key in zip(names, keys, strict=True)}

    # A name that is not known as written gets readings, tried in turn; the keys of one reading must agree.
    readings = {name: _readings(name, key) for name, key in zip(names, keys, strict=True) if key not in known}
    known = index.look_up([key for options in readings.values() for option in options for key in option])
    for name, options in readings.items():
        for option in options:
            if found := {known[key] for key in option if key in known}:
                genes[name] = found.pop() if len(found) == 1 else AMBIGUOUS
                break

    pairs = [match for name in readings if (match := _SYMBOL_AND_ENTREZ.fullmatch(name))]
    rows = index.rows(np.array([int(match[2] or match[4]) for match in pairs], dtype=np.int64))
    symbol_keys = [current_key(key_of(match[3] or "")) for match in pairs]
    known = index.look_up(symbol_keys) if pairs else {}
    for match, row, key in zip(pairs, rows.tolist(), symbol_keys, strict=True):
        # After R has turned the bar into a dot, the number is an Entrez id only if the symbol agrees.
        if row >= 0 and (
            known.get(key) == row if match[4] else genes[match[0]] != UNKNOWN or match[1] == "?"
        ):
            genes[match[0]] = row
    return genes


def _readings(name: str, key: str) -> list[list[str]]:
    if dates := symbols_of_date(key):
        return [dates]
    if len(parts := _SEVERAL.split(name)) > 1:
        return [[inner for part in map(key_of, parts) for inner in (current_key(part), *unwrapped(part))]]
    return [[inner] for inner in unwrapped(key)]
