"""A user's map from identifiers to genes: a GSEA ``.chip`` file, or two columns."""

from functools import lru_cache
from pathlib import Path

from models.datasets.frames import among
from models.errors import InputError, examples
from models.literature.spellings import NO_SYMBOL, Names, key_of, without_repeat_number
from models.literature.tables import (
    ENTREZ_COLUMNS,
    SYMBOL_COLUMNS,
    existing_file,
    find_column,
    read_gene_table,
)


def read_gene_map(path: Path, ids: Names) -> dict[str, str]:
    """The gene that the map gives for each of the identifiers that it knows."""
    status = existing_file(path).stat()
    return _read(path, ids, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read(path: Path, ids: Names, version: object) -> dict[str, str]:
    table, _ = read_gene_table(path)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs two columns: the data's identifier, and its gene")
    keys = {name: _key(without_repeat_number(name)) for name in ids}
    wanted = set(keys.values())
    candidates = {column: table[column].map(_key) for column in table.columns[:3]}
    source = max(candidates, key=lambda column: among(candidates[column], wanted).sum())
    if not among(candidates[source], wanted).any():
        raise InputError(
            f"{path} maps none of the genes: the data has {examples(ids)} and the map has "
            f"{examples(table[source][:6])}"
        )
    others = table.drop(columns=source)
    target = find_column(others, [*SYMBOL_COLUMNS, *ENTREZ_COLUMNS]) or others.columns[0]
    genes: dict[str, dict[str, None]] = {}
    for key, gene in zip(candidates[source].tolist(), table[target].tolist(), strict=True):
        if key in wanted and key_of(gene) not in NO_SYMBOL:
            genes.setdefault(key, {})[gene] = None
    if not genes:
        raise InputError(f"{path} gives no gene in column {target} for any of the data's identifiers")
    # An identifier with several genes keeps them all, and so stays ambiguous.
    return {name: " /// ".join(genes[key]) for name, key in keys.items() if key in genes}


def _key(name: str) -> str:
    """The same for a name and for R's version of it."""
    key = key_of(name)
    return key[1:] if key[:1] == "X" and key[1:2].isdigit() else key
