"""Which way round a grid is, and which of its rows and columns are really samples and genes."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from models.arrays import Flags, Floats
from models.datasets import vocabulary as words
from models.datasets.dataset import Dataset, as_text, count, unique_names
from models.datasets.grid import Grid, Hints
from models.datasets.vocabulary import first_named, key
from models.errors import InputError, examples

# The share of a list of names that are samples according to the labels.
type Share = Callable[[list[str]], float]

_DATE = re.compile(r"\d{1,2}-(Mar|Sep|Dec|Oct)|(Mar|Sep|Dec|Oct)-\d\d|\d{4}-\d\d-\d\d.*", re.IGNORECASE)


def orientation(grid: Grid, asked: str | None, labelled: Share | None, hints: Hints) -> tuple[str, str]:
    """Where the genes are, "rows" or "columns", and how that is known."""
    if grid.genes_in:
        return grid.genes_in, "as its format defines"
    if asked:
        return asked, "as asked"
    sides = [grid.side[name].tolist() for name in grid.side if not words.is_statistic(name)]

    def known(names: list[str]) -> float:
        return len(hints.known_genes.intersection(names)) / max(len(hints.known_genes), 1)

    def says_class(names: list[str]) -> float:
        return float(any(name.casefold() in hints.of_samples or key(name) in words.LABELS for name in names))

    heading = {key(name) for name in grid.side}
    of_genes, of_samples = heading & {*words.GENE_IDS, *words.GENE_FACTS}, heading & set(words.SAMPLE_IDS)
    # Each line: the evidence that the genes are in rows, the evidence that they are in columns, its source.
    evidence = [(max(map(known, sides), default=0), known(grid.columns), "its gene names match the model's")]
    if labelled:
        evidence.append(
            (
                labelled(grid.columns),
                max(map(labelled, sides), default=0),
                "its sample names match the labels",
            )
        )
    row_names = [*grid.top, *(sides[0] if sides else [])]
    # Beside a column of genes, "class" is a class of probes.
    class_column = 0 if of_genes and not of_samples else says_class(list(grid.side))
    evidence.append((says_class(row_names), class_column, "that is how its labels run"))
    for rows, columns, reason in evidence:
        # Numbers can name both samples and genes, so a few chance matches must not decide.
        if max(rows, columns) > 2 * min(rows, columns):
            return ("rows" if rows > columns else "columns"), reason
    height, width = grid.values.shape
    if of_genes and not of_samples and height > width:
        return "rows", "its header and its shape both say so"
    if of_samples and not of_genes and width > height:
        return "columns", "its header and its shape both say so"
    if stems := _stems(hints.known_genes):
        rows, columns = (len(stems & _stems(names)) for names in (chain(*sides), grid.columns))
        if max(rows, columns) > max(2 * min(rows, columns), len(stems) / 3):
            return ("rows" if rows > columns else "columns"), "its gene names resemble the model's"
    raise InputError(
        f"cannot tell whether the genes of {grid.source} are its {count(height, 'row')} "
        f"({examples(sides[0] if sides else [], 2)}) or its {count(width, 'column')} "
        f"({examples(grid.columns, 2)}); say --genes-in rows or --genes-in columns"
    )


def _stems(names: Iterable[str]) -> set[str]:
    """Names without their letter case, R's prefix, and any suffix or version."""
    return {re.split(r"[\W_]", name.casefold())[0].removeprefix("x") for name in names}


def arrange(grid: Grid, genes_in: str, hints: Hints) -> Dataset:
    """The grid as samples x genes, with everything else moved to the annotation. No labels yet."""
    if not grid.values.size:
        raise InputError(f"{grid.source} holds no expression values")
    notes = list(grid.notes)
    side = grid.side.loc[:, [not words.is_statistic(name.split("#")[0]) for name in grid.side]]
    naming, rows = row_names(grid, genes_in, hints)
    if naming is None:
        notes.append(f"{grid.source} does not name its samples, so they are numbered from 1.")
    side = side.loc[:, [name != naming and side[name].ne("").any() for name in side]]
    top = pd.DataFrame(grid.top, index=range(len(grid.columns)), dtype=str)
    if genes_in == "rows":
        values, samples, genes = grid.values.T, top.set_axis(grid.columns), side.set_axis(rows)
        places = [f"value column {number + 1}" for number in range(len(samples))]
    else:
        values, samples, genes = grid.values, side.set_axis(rows), top.set_axis(grid.columns)
        places = [f"{grid.row_word} {number}" for number in side.index]

    real = real_samples(samples.index.tolist())
    if not real.all():
        notes.append(f"Not read as samples: {examples(samples.index[~real])}.")
        values, samples, places = values[real], samples[real], np.array(places)[real].tolist()
    check_sample_names(samples.index.tolist(), places, grid.source)
    values, samples, genes = _set_aside_facts(values, samples, genes, hints, notes)
    if not values.size:
        raise InputError(f"{grid.source} holds no expression values")
    if not grid.genes_in and len(other := [*side.columns, *top.columns]):
        notes.append(
            f"Read as annotation, not expression: {examples((name or 'row numbers' for name in other), 10)}."
        )
    genes = _name_genes(genes, notes)
    X = pd.DataFrame(values, index=samples.index, columns=genes.index, copy=False)
    return Dataset(X, None, samples, genes, stem(grid.source), tuple(notes))


def stem(source: str) -> str:
    return Path(Path(source).name.removesuffix(".gz")).stem


def row_names(grid: Grid, genes_in: str, hints: Hints) -> tuple[str | None, list[str]]:
    """The column that names the rows, if any, and their names."""
    naming = grid.names if grid.names is not None else _naming_column(grid, genes_in, hints)
    if naming is not None:
        return naming, grid.side[naming].tolist()
    if genes_in == "rows":
        raise InputError(f"{grid.source} has no column that names its genes")
    return None, [str(number + 1) for number in range(len(grid.side))]


def real_samples(names: list[str]) -> Flags:
    return np.array([not (words.is_statistic(name) or key(name) in words.GENE_FACTS) for name in names])


def _naming_column(grid: Grid, genes_in: str, hints: Hints) -> str | None:
    side = grid.side
    columns: list[str] = [name for name in side if side[name].ne("").any() and name != grid.target]
    if genes_in == "rows":
        matches = {name: len(hints.known_genes.intersection(side[name].tolist())) for name in columns}
        if any(matches.values()):
            return max(matches, key=matches.__getitem__)
        usable = [name for name in columns if key(name) not in words.GENE_FACTS] or columns
        named = first_named(columns, (*words.GENE_IDS, *words.ANY_IDS))
    else:
        facts = [
            name for name in columns if name.casefold() in hints.annotation or words.describes_samples(name)
        ]
        usable = [
            name for name in columns if name not in facts and (name == columns[0] or side[name].is_unique)
        ]
        named = first_named(columns, (*words.SAMPLE_IDS, *words.ANY_IDS))
        if named is not None and key(named).startswith("sample"):
            return named
    # The first column names the rows, unless it is the row count that R and pandas add.
    if usable and not (
        len(columns) > 1 and _counts_rows(side[usable[0]]) and key(usable[0]) in ("", "unnamed0", "index")
    ):
        return usable[0]
    return named if named is not None else next(iter(usable[1:] or usable), None)


def _counts_rows(cells: pd.Series) -> bool:
    return any(cells.tolist() == [str(start + step) for step in range(len(cells))] for start in (0, 1))


def check_sample_names(names: list[str], places: list[str], source: str) -> None:
    seen: dict[str, str] = {}
    for name, place in zip(names, places, strict=True):
        if not name:
            raise InputError(f"{source}, {place}: a sample has no name")
        if name in seen:
            raise InputError(
                f"{source}: the sample name {name!r} is repeated ({seen[name]} and {place}); rename one"
            )
        seen[name] = place


def sample_facts(names: list[str], hints: Hints) -> list[int]:
    """The positions of supposed genes that are facts about the samples: age, batch, a coded label."""
    asked = [
        at
        for at, name in enumerate(names)
        if name.casefold() in hints.annotation or key(name) in words.LABELS
    ]
    found = [at for at, name in enumerate(names) if words.describes_samples(name)]
    # Where genes go by phrases ("tumor antigen") or are all named alike (score_1), words prove nothing.
    phrases = sum(" " in name for name in names)
    if len(found) > max(20, len(names) / 2) or phrases > max(100, len(names) / 4):
        found = [at for at in found if names[at].isalpha()]
    return sorted(at for at in {*asked, *found} if names[at] not in hints.known_genes)


def _set_aside_facts(
    values: Floats, samples: pd.DataFrame, genes: pd.DataFrame, hints: Hints, notes: list[str]
) -> tuple[Floats, pd.DataFrame, pd.DataFrame]:
    names = genes.index.tolist()
    facts, tallies = sample_facts(names, hints), [at for at, name in enumerate(names) if words.is_tally(name)]
    if facts:
        notes.append(f"Read as sample annotation, not as genes: {examples((names[at] for at in facts), 10)}.")
        moved = pd.DataFrame(
            {names[at]: as_text(pd.Series(values[:, at], index=samples.index)) for at in facts}
        )
        samples = pd.concat([samples, moved], axis="columns")
        samples.columns = unique_names(samples.columns)
    if tallies:
        notes.append(f"Left out as tallies, not genes: {examples(names[at] for at in tallies)}.")
    if not facts and not tallies:
        return values, samples, genes
    kept = np.delete(np.arange(len(names)), facts + tallies)
    return values[:, kept], samples, genes.iloc[kept]


def _name_genes(genes: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Give every gene a name of its own, and the symbol and description columns their standard names."""
    original = [name or "unnamed" for name in genes.index.tolist()]
    names = unique_names(original)
    genes = standard_columns(genes).set_axis(pd.Index(names, dtype=str))
    if repeats := [old for old, new in zip(original, names, strict=True) if old != new]:
        notes.append(
            f"Kept {count(len(repeats), 'repeat')} of a gene identifier, numbered as in {repeats[0]}#2."
        )
        genes["original_id"] = original
    if dates := list(filter(_DATE.fullmatch, original)):
        notes.append(f"Some gene names look like dates made by a spreadsheet: {examples(dates)}.")
    return genes


def standard_columns(genes: pd.DataFrame) -> pd.DataFrame:
    for standard, spellings in (("symbol", words.SYMBOLS), ("description", words.DESCRIPTIONS)):
        if (column := first_named(list(genes), spellings)) and standard not in genes:
            genes = genes.rename(columns={column: standard})
    return genes
