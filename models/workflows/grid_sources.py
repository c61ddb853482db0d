"""The data sets of a grid: read, simulated, or joined over the genes they share."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from models.datasets import Dataset, read_dataset
from models.datasets.dataset import carry_symbols, unique_names
from models.datasets.simulation import simulate
from models.errors import InputError, examples
from models.features.preprocess import Preprocessor

SIMULATED = "simulated:"
STUDY_COLUMN = "study"
_FEWEST_SHARED_GENES = 10


def read_source(source: Any, seed: int = 0, **options: Any) -> Dataset:
    """A ``Dataset``, what ``read_dataset`` reads, or ``simulated:NAME`` for a simulation built on a study."""
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str) and source.startswith(SIMULATED):
        X = read_dataset(source.removeprefix(SIMULATED), **options).X
        preprocessor = Preprocessor(standardise=False)
        logged = preprocessor.fit_transform(X)
        # As in the paper, each array is standardised; its brightness would otherwise rule every gene.
        logged = (logged - logged.mean(axis=1, keepdims=True)) / logged.std(axis=1, keepdims=True)
        return simulate(pd.DataFrame(logged, columns=preprocessor.genes_), seed=seed, name=source)
    if not isinstance(source, str | Path | list):
        raise InputError(f"data must be a name, a path or a Dataset, not a {type(source).__name__}")
    return read_dataset(source, **options)


def read_studies(
    sources: Sequence[str], seed: int, labels: Sequence[str] = (), **options: Any
) -> list[Dataset]:
    """Each source as its own data set. A class to rename or leave out need occur in only one of them."""
    if len(sources) == 1:
        return [read_source(sources[0], seed, labels=list(labels) or None, **options)]
    if len(labels) not in (0, 1, len(sources)):
        raise InputError(f"give one --labels file for all {len(sources)} studies, or one for each")
    rename, missing = options.pop("rename", {}), options.pop("missing", [])
    datasets, unmatched = [], {*rename, *missing} - {"*"}
    for source, own in zip(sources, itertools.cycle(labels or [None]), strict=False):
        data = read_source(source, seed, labels=own, **options)
        classes = {"*", *pd.Series(data.y, dtype=str).str.casefold()}
        if named := {name for name in (*rename, *missing) if name.casefold() in classes}:
            rules = {
                "rename": {old: rename[old] for old in rename if old in named},
                "missing": named & {*missing},
            }
            data = read_source(source, seed, labels=own, **rules, **options)
        datasets.append(data)
        unmatched -= named
    if unmatched:
        raise InputError(f"no study has the class {examples(sorted(unmatched))}, to rename or to leave out")
    return datasets


def named_datasets(data: Any, seed: int) -> list[Dataset]:
    """One source, a list of them or a mapping of names to them, as labelled data sets with distinct names."""
    sources = (
        data.values() if isinstance(data, Mapping) else data if isinstance(data, list | tuple) else [data]
    )
    datasets = [read_source(source, seed) for source in sources]
    if not datasets:
        raise InputError("there is no data set to compare on")
    if unlabelled := [each.name for each in datasets if each.y is None]:
        raise InputError(f"{examples(unlabelled)} has no class labels; give them with --labels or --target")
    names = unique_names(map(str, data) if isinstance(data, Mapping) else (each.name for each in datasets))
    return [replace(each, name=name) for each, name in zip(datasets, names, strict=True)]


def pool(datasets: Sequence[Dataset]) -> Dataset:
    """Studies joined over the genes they share, by identifier or else by symbol."""
    if len(datasets) < 2:
        raise InputError("pooling studies, or training on one to test on another, needs two or more")
    if not set.intersection(*(set(pd.Series(each.y)) for each in datasets)):
        found = "; ".join(f"{each.name}: {examples(pd.Series(each.y).unique())}" for each in datasets)
        raise InputError(f"the studies name their classes differently ({found}); match them with --rename")
    names = [each.name for each in datasets]
    X = pd.concat([each.X for each in datasets], join="inner")
    genes = datasets[0].genes.loc[X.columns]
    if all("symbol" in each.genes for each in datasets):
        by_symbol = pd.concat(
            [each.X.T.groupby(each.genes["symbol"]).mean().T for each in datasets], join="inner"
        )
        if by_symbol.shape[1] > X.shape[1]:
            X, genes = by_symbol, pd.DataFrame({"symbol": by_symbol.columns}, index=by_symbol.columns)
    if X.shape[1] < _FEWEST_SHARED_GENES:
        raise InputError(f"{examples(names)} share only {X.shape[1]} genes by identifier or symbol")
    index = pd.Index([f"{each.name}:{sample}" for each in datasets for sample in each.X.index], name="sample")
    X = pd.DataFrame(X.to_numpy(), index, X.columns)
    if "symbol" in genes:
        carry_symbols(X, genes["symbol"].dropna().to_dict())
    samples = pd.concat([each.samples.assign(**{STUDY_COLUMN: each.name}) for each in datasets]).set_axis(
        index
    )
    y = pd.concat([each.y for each in datasets]).set_axis(index)
    note = f"Joined over {X.shape[1]:,} shared genes."
    notes = (note, *(f"{each.name}: {text}" for each in datasets for text in each.notes))
    return Dataset(X, y, samples, genes, " + ".join(names), notes, datasets[0].positive)
