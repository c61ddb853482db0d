"""Users' own rankings: lists, score and rank tables, ``.rnk``, ``.gmt``, CancerMine and Open Targets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from models.datasets.limits import SMALL_TABLE_BYTES
from models.datasets.lines import open_lines
from models.datasets.text import split_line
from models.datasets.vocabulary import key
from models.errors import InputError, examples
from models.literature import tables
from models.literature.ranking import Ranking

_EFFECTS = ("logfc", "log2fc", "log2foldchange", "logfoldchange", "effect", "beta", "stat", "t")
_OPEN_TARGETS = ("globalscore", "overallassociationscore", "associationscore")
# Which end of a column is best, by its name. Earlier columns are preferred.
_BEST = {
    **dict.fromkeys(["citationcount", *_OPEN_TARGETS, "score", "relevance", "weight"], "high"),
    **dict.fromkeys(
        ["rank", "ranking", "position", "pvalue", "pval", "p", "padj", "adjpval", "fdr", "qvalue"], "low"
    ),
    **dict.fromkeys(_EFFECTS, "extreme"),
}
_SIGNS = {"up": "1", "+": "1", "down": "-1", "-": "-1"}


def read_ranking(
    path: Path, *, column: str | None = None, best: str | None = None, where: Mapping[str, str] | None = None
) -> Ranking:
    """Read a ranking.

    ``column`` holds the numbers and ``best`` ("high", "low" or "extreme") says which of them lead; both
    follow from the usual column names. ``where`` keeps the rows whose columns contain the given text.
    """
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if ".gmt" in suffixes:
        return _gene_sets(path, dict(where or {}))
    table, has_header = tables.read_gene_table(path)
    if not has_header and len(table) == 1 and not any(tables.is_numeric(table[name]) for name in table):
        table = table.T.set_axis(["1"], axis=1)  # a list typed on one line
    for name, text in (where or {}).items():
        table = table[
            table[tables.named_column(table, name, path)].str.contains(text, case=False, regex=False)
        ]
        if table.empty:
            raise InputError(f"no row of {path} has {text!r} in {name}")

    genes = _gene_columns(table)
    column = (
        tables.named_column(table, column, path) if column else _score_column(table.drop(columns=genes), path)
    )
    if column is None:
        return _ranking(path, table, genes, pd.Series(-np.arange(1.0, len(table) + 1), table.index))
    values = tables.to_numbers(table[column], path)
    best = best or _best_end(values, column, path, has_header=has_header, signed=".rnk" in suffixes)
    scores = {"high": values, "low": -values, "extreme": values.abs()}[best]
    if key(column) == "citationcount":  # CancerMine has a row per gene, cancer and role
        scores = scores.groupby(table[genes[0]]).transform("sum")
    ranking = _ranking(path, table, genes, scores)
    # These exports list only the genes with some evidence.
    is_export = key(column) in ("citationcount", *_OPEN_TARGETS) or "targetId" in table
    return replace(ranking, shortlist=True) if is_export else ranking


def read_effects(path: Path, column: str | None) -> Ranking:
    """Read signed effects: numbers, or the words up and down."""
    table, _ = tables.read_gene_table(path)
    genes = _gene_columns(table)
    rest = table.drop(columns=genes)
    if column:
        column = tables.named_column(rest, column, path)
    column = column or tables.find_column(rest, ["direction", "sign", "mean", *_EFFECTS])
    if column is None and rest.shape[1] != 1:
        raise InputError(
            f"{path}: set direction.column to the column of effects; it has {examples(table.columns)}"
        )
    cells = rest[column or rest.columns[0]]
    effects = tables.to_numbers(cells.str.lower().replace(_SIGNS), path)
    # A gene that is listed twice counts once, with its mean effect.
    return _ranking(path, table, genes, effects.groupby(table[genes[0]]).transform("mean"))


def _gene_columns(table: pd.DataFrame) -> list[str]:
    """The column of identifiers, and that of symbols if there is one beside it."""
    ids = tables.find_column(table, tables.ID_COLUMNS)
    symbols = tables.find_column(table, tables.SYMBOL_COLUMNS)
    text = next((name for name in table if not tables.is_numeric(table[name])), None)
    if ids and not symbols and key(ids) == "id" and tables.is_numeric(table[ids]):
        symbols = tables.find_column(table, tables.NAME_COLUMNS) or text
    named = [column for column in (ids, symbols) if column]
    return named or [tables.find_column(table, tables.NAME_COLUMNS) or text or table.columns[0]]


def _score_column(rest: pd.DataFrame, path: Path) -> str | None:
    if known := tables.find_column(rest, _BEST):
        return known
    numeric = [str(name) for name in rest if tables.is_numeric(rest[name])]
    if len(numeric) > 1:  # row numbers, as R and pandas write them, are not the score
        numeric = [name for name in numeric if not _counts_rows(tables.to_numbers(rest[name], path))]
    if len(numeric) > 1:
        raise InputError(
            f"{path} has several numeric columns ({examples(numeric)}); name one 'score' or 'rank'"
        )
    return numeric[0] if numeric else None


def _counts_rows(values: pd.Series) -> bool:
    return bool(values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all())


def _best_end(values: pd.Series, column: str, path: Path, *, has_header: bool, signed: bool) -> str:
    if signed and (values < 0).any():  # both ends of a GSEA list are of interest
        return "extreme"
    name = key(column) if has_header else ""
    if name in _BEST:
        return _BEST[name]
    if signed:
        return "high"
    if "rank" in name or any(word in name for word in ("pval", "fdr", "padj")):
        return "high" if "log" in name or "score" in name else "low"
    if _counts_rows(values):
        return "low"
    if values.min() == 1 and values.rank(method="min").equals(values) and len(values) > 1:
        raise InputError(
            f"{path}: column {column} could hold ranks or scores; give it the header 'rank' or 'score'"
        )
    return "high"


def _ranking(path: Path, table: pd.DataFrame, genes: list[str], scores: pd.Series) -> Ranking:
    symbols = table[genes[-1]]
    ids = table[genes[0]].where(~tables.is_missing(table[genes[0]]), symbols)
    rows = pd.DataFrame({"id": ids, "symbol": symbols, "score": scores}).dropna().query("id != ''")
    rows = rows.sort_values("score", ascending=False, kind="stable").drop_duplicates(["id", "symbol"])
    if rows.empty:
        raise InputError(f"{path} gives no gene a score")
    return Ranking(
        name=_name(path),
        scores=np.array(rows["score"], dtype=float),
        ids=tuple(rows["id"].tolist()),
        symbols=tuple(rows["symbol"].tolist()) if len(genes) > 1 else (),
        entrez=key(genes[0]) in tables.ENTREZ_COLUMNS,
    )


def _name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _gene_sets(path: Path, where: dict[str, str]) -> Ranking:
    """A gene's score is the number of sets that hold it. Each line is a name, a description and genes."""
    wanted = where.pop("set", "").lower()
    if where:
        raise InputError(f"{path}: a .gmt file can be filtered only by 'set', not by {examples(where)}")
    with open_lines(path, SMALL_TABLE_BYTES) as lines:
        sets = [cells for _, line in lines if any((cells := split_line(line, "\t"))[2:])]
    if not sets:
        raise InputError(
            f"{path} has no gene set; each line is a name, a description and genes, between tabs"
        )
    counts = Counter(
        gene for line in sets if wanted in line[0].lower() for gene in dict.fromkeys(line[2:]) if gene
    )
    if not counts:
        raise InputError(
            f"{path} has no set named like {wanted!r}; it has {examples(line[0] for line in sets)}"
        )
    return Ranking(_name(path), np.array(list(counts.values()), dtype=float), tuple(counts), shortlist=True)
