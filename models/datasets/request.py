"""The reading options, and the steps that apply them to names and annotation."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models.datasets import layout, selection, studies
from models.datasets.dataset import Dataset, carry_symbols, count, find_column
from models.datasets.grid import Grid, Hints
from models.datasets.labels import Join, read_labels
from models.datasets.selection import leave_out, listed
from models.datasets.vocabulary import LABELS, key
from models.errors import InputError, check_choice, examples


@dataclass
class Request:
    """The arguments of :func:`read_dataset`, which documents them."""

    labels: Any = None
    target: str | None = None
    genes_in: str | None = None
    where: str | Iterable[str] | Mapping[str, Any] | None = None
    rename: Mapping[Any, Any] | None = None
    missing: str | Collection[str] | None = None
    join_on: str | None = None
    join_key: str | int | None = None
    annotation: str | Collection[str] | None = None
    decimal: str | None = None
    need_labels: bool = True
    known_genes: Iterable[str] | None = None
    known_classes: Collection[str] | None = None
    declared_target: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        check_choice("--genes-in", self.genes_in or "rows", ["rows", "columns"])
        check_choice("--decimal", self.decimal or ".", [".", ","])
        self.conditions = selection.conditions(self.where)

    @cached_property
    def join(self) -> Join | None:
        given = listed(self.labels)
        if not all(isinstance(item, str | Path | Mapping | pd.Series | pd.DataFrame) for item in given):
            raise InputError("labels are joined by name: give a file, or a Series or dict indexed by sample")
        labels = [read_labels(item) for item in given]
        if len({item.by_position for item in labels}) > 1:
            raise InputError("--labels takes CLS files or tables, not both")
        return Join(labels, self.join_on, self.join_key) if labels else None

    @cached_property
    def hints(self) -> Hints:
        # A target that the labels file holds is looked up there: a gene of the same name stays a gene.
        elsewhere = {
            name.casefold() for labels in (self.join.labels if self.join else []) for name in labels.table
        }
        wanted = {
            name.casefold() for name in (*listed(self.target), *(rule.column for rule in self.conditions))
        }
        wanted -= {*elsewhere, "sample"}
        annotation = wanted | {name.casefold() for name in listed(self.annotation)}
        genes = () if self.known_genes is None else self.known_genes
        labelled = self.join.cells if self.join else frozenset()
        return Hints(
            frozenset(annotation), frozenset(wanted), labelled, frozenset(map(str, genes)), self.decimal
        )

    def orient(self, grid: Grid) -> str:
        """Where the genes of the grid are; the reason goes into its notes."""
        try:
            genes_in, reason = layout.orientation(
                grid, self.genes_in, self.join.share if self.join else None, self.hints
            )
        except InputError as error:
            raise self._root_cause(grid) or error from None
        if not grid.genes_in:
            grid.notes.append(f"Read the table with its genes in {genes_in}: {reason}.")
        self.declared_target = self.declared_target or grid.target
        return genes_in

    def _root_cause(self, grid: Grid) -> InputError | None:
        """When the layout is unclear because labels are absent or do not match, that is the thing to fix."""
        if self.join is None:
            if self.need_labels and grid.side.shape[1] > len(grid.columns) and len(grid.side) < 1000:
                return InputError(f"{grid.source} looks like sample annotation, which belongs with --labels")
            unlabelled = self.need_labels and grid.side.shape[1] < 2 and not grid.top
            return _no_labels(grid.source) if unlabelled else None
        sides = [grid.side[name].tolist() for name in grid.side]
        if any(map(self.join.share, [grid.columns, *sides])):
            return None
        labels = self.join.labels[0]
        theirs = f"{len(labels.table)} labels" if labels.by_position else examples(labels.table.iloc[:, 0], 3)
        return InputError(
            f"{labels.source} ({theirs}) matches neither the {len(grid.columns)} columns "
            f"({examples(grid.columns, 3)}) nor the {len(grid.side)} rows "
            f"({examples(sides[0] if sides else [], 3)}) of {grid.source}; "
            "labels are joined by name: see --join-key"
        )

    def annotate(self, data: Dataset, source: str, study: studies.Study) -> tuple[Dataset, pd.Series]:
        """Add the labels, and mark the samples to keep. No expression value is looked at."""
        notes, samples = list(data.notes), data.samples
        kept = joined = pd.Series(True, index=samples.index)
        offered = [name for name in samples if name != "file"]
        if self.join:
            table = self.join.annotation(samples.index.tolist(), source, notes)
            joined, offered = kept & samples.index.isin(table.index), list(table)
            replaced = [name for name in samples if name.casefold() in map(str.casefold, offered)]
            samples = table.reindex(samples.index).join(samples.drop(columns=replaced))
            source = self.join.labels[0].source
        samples = selection.blank_missing(samples)
        if self.need_labels:
            kept = leave_out(kept, ~joined, f"with no row in {source}", notes)
        for condition in self.conditions:
            kept = leave_out(kept, ~condition.holds(samples, source), f"outside {condition}", notes)
        if not kept.any():
            raise _none_left(source, notes)
        y = None
        if (target := self._target(samples[kept], offered, source)) is not None:
            y, kept = self._classes(samples[target], kept, study, source, notes)
        samples = pd.DataFrame(
            {name: selection.one_spelling(selection.decimal_points(samples[name])) for name in samples},
            index=samples.index,
        )
        genes = selection.blank_missing(data.genes)
        return replace(
            data, y=y, samples=samples, genes=genes, notes=tuple(notes), positive=self._positive(y, study)
        ), kept

    def _target(self, samples: pd.DataFrame, offered: list[str], source: str) -> str | None:
        if self.target:
            return find_column(samples, self.target, source)
        if self.declared_target and not self.join:
            return self.declared_target
        if not self.need_labels and not self.join:
            offered = [name for name in offered if key(name) in LABELS]
        elif self.known_classes is not None and not self.rename:
            # New samples' annotation may hold only covariates, or the classes under any heading.
            fitting = [name for name in offered if selection.mostly_among(samples[name], self.known_classes)]
            labelled = [name for name in offered if key(name) in LABELS]
            offered = [name for name in fitting or labelled if name.casefold() not in self.hints.annotation]
        if offered:
            return selection.choose_target(
                samples[offered], source, required=self.need_labels or bool(self.join)
            )
        if self.need_labels:
            raise _no_labels(source)
        return None

    def _classes(
        self, cells: pd.Series, kept: pd.Series, study: studies.Study, source: str, notes: list[str]
    ) -> tuple[pd.Series, pd.Series]:
        if not self.target and key(cells.name) not in LABELS:
            notes.append(f"The classes are the column {cells.name!r}; choose another with --target.")
        y = selection.classes_from(
            cells, self.rename or {}, [str(name) for name in listed(self.missing)], notes
        )
        if not self.need_labels:
            if unlabelled := int((kept & y.isna()).sum()):
                notes.append(f"No label for {count(unlabelled, 'sample')}.")
            return y, kept
        kept = leave_out(kept, cells.isna(), f"with no value for {cells.name}", notes)
        kept = leave_out(kept, y.isna(), "whose class is declared missing", notes)
        small = y.map(y.value_counts()) < study.smallest_class
        kept = leave_out(kept, small, f"in classes of fewer than {study.smallest_class}", notes)
        if not kept.any():
            raise _none_left(source, notes)
        if unsure := [
            name for name in y[kept].unique() if name.casefold() in ("unknown", "not known", "missing")
        ]:
            notes.append(
                f"{unsure[0]!r} counts as a class; to leave those samples out, say --missing {unsure[0]!r}."
            )
        if (classes := y[kept].nunique()) > max(10, kept.sum() / 2):
            raise InputError(
                f"{cells.name!r} has {classes} values in {kept.sum()} samples; "
                "choose a column of classes with --target"
            )
        return y, kept

    def _positive(self, y: pd.Series | None, study: studies.Study) -> str | None:
        positive = (self.rename or {}).get(study.positive, study.positive)
        return positive if y is not None and (y == positive).any() else None


def _no_labels(source: str) -> InputError:
    return InputError(
        f"{source} holds no class labels; supply them with --labels "
        "(a table of sample names and classes, or a CLS file)"
    )


def _none_left(source: str, notes: list[str]) -> InputError:
    reasons = " ".join(note.partition(":")[0] + "." for note in notes if note.startswith("Left out"))
    return InputError(f"no sample of {source} is left. {reasons}")


def finish(data: Dataset, kept: pd.Series) -> Dataset:
    """Keep the chosen samples that have values, in one memory layout whichever way round the file was."""
    values, notes = data.X.to_numpy(), list(data.notes)
    highest, lowest = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    if (infinite := np.isinf(highest) | np.isinf(lowest)).any():
        row = infinite.argmax()
        place = f"sample {data.X.index[row]!r}, gene {data.X.columns[np.isinf(values[row]).argmax()]!r}"
        raise InputError(f"{data.name}, {place}: the value is infinite; supply unlogged values, or NaN")
    rows = leave_out(kept, pd.Series(np.isnan(highest), index=kept.index), "with no values", notes).to_numpy()
    values = np.asfortranarray(values if rows.all() else values.T.compress(rows, axis=1).T)
    samples = data.samples[rows].rename_axis("sample")
    genes = data.genes.rename_axis("gene")
    X = pd.DataFrame(values, index=samples.index, columns=genes.index, copy=False)
    carry_symbols(X, _symbols(genes))
    y = None if data.y is None else data.y[rows].rename_axis("sample")
    sentences = tuple(note.replace(", ....", ", ...") for note in notes)
    return replace(data, X=X, y=y, samples=samples, genes=genes, notes=sentences)


def _symbols(genes: pd.DataFrame) -> dict[str, str]:
    symbols: dict[str, str] = {}
    for column in ("original_id", "symbol"):
        if column in genes:
            known = genes[column].dropna()
            symbols |= {
                gene: name
                for gene, name in zip(known.index.tolist(), known.tolist(), strict=True)
                if column == "symbol" or gene != name
            }
    return symbols
