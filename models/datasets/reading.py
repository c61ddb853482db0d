"""A bundled name, files or an object in memory to one labelled Dataset."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import batched
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.datasets import formats, layout, studies
from models.datasets.dataset import Dataset, count
from models.datasets.formats import delimited, gct, h5ad, parquet
from models.datasets.frames import as_frame
from models.datasets.grid import Grid
from models.datasets.lines import open_lines
from models.datasets.request import Request, finish
from models.datasets.selection import listed
from models.datasets.vocabulary import is_tally
from models.errors import InputError, check_choice, examples


def load_dataset(name: str) -> Dataset:
    """Load a bundled study: ``golub``, ``alon``, ``alizadeh``, ``west-nodal`` or ``nci60``."""
    check_choice("data set", name.casefold(), studies.BUNDLED)
    return read_dataset(name)


def read_dataset(
    data: Any,
    labels: Any = None,
    *,
    target: str | None = None,
    genes_in: str | None = None,
    where: str | Iterable[str] | Mapping[str, Any] | None = None,
    rename: Mapping[Any, Any] | None = None,
    missing: str | Collection[str] | None = None,
    join_on: str | None = None,
    join_key: str | int | None = None,
    annotation: str | Collection[str] | None = None,
    decimal: str | None = None,
    need_labels: bool = True,
    known_genes: Iterable[str] | None = None,
    known_classes: Collection[str] | None = None,
) -> Dataset:
    """Read expression values and join their labels.

    Parameters
    ----------
    data : str, Path, DataFrame, array, DataArray, AnnData, or a list of them
        A bundled name, a study folder or a file in any format of docs/formats.md. Several are joined on
        the genes they share.
    labels : str, Path, Series, DataFrame, dict, or a list of them, optional
        Sample annotation, joined by sample name; CLS files go by position.
    target : str, optional
        The column that holds the classes. Needed when several could.
    genes_in : {"rows", "columns"}, optional
        The layout of a plain table, where the labels and ``known_genes`` do not settle it.
    where : str, list of str or dict, optional
        The samples to keep: ``"split=train"``, ``["age>=18", "site!=A,B"]`` or ``{"split": "train"}``.
    rename : dict, optional
        Old class to new class; give several the same name to merge them. ``"*"`` is every other class.
    missing : str or list of str, optional
        Classes that mean "not known".
    join_on : str, optional
        The column of ``labels`` to look samples up in.
    join_key : int or str, optional
        The part of a sample's name to look up: its first characters, or a regular expression's match
        (its first group, if it has one).
    annotation : str or list of str, optional
        Numeric columns or rows of ``data`` that are not expression.
    decimal : {".", ","}, optional
        The decimal mark, where the file leaves it open.
    need_labels : bool
        If False, as for prediction, unlabelled samples are kept: ``y`` is NaN for them, or None for all.
    known_genes : iterable of str, optional
        A model's gene names, which settle the layout and the column that names the genes.
    known_classes : list of str, optional
        A model's classes, which settle the column of ``labels`` that holds them, if any does.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        With one line that names the file, the place and what to supply.
    """
    request = Request(
        labels,
        target,
        genes_in,
        where,
        rename,
        missing,
        join_on,
        join_key,
        annotation,
        decimal,
        need_labels,
        known_genes,
        known_classes,
    )
    return _read(data, request)


def _read(data: Any, request: Request) -> Dataset:
    sources = _sources(data, request)
    source = " and ".join(str(item) if isinstance(item, Path) else "the data" for item in sources)
    whole = _stack([_read_one(item, request) for item in sources], sources, request)
    dataset = finish(*request.annotate(whole, source, _study(data)))
    if dataset.X.empty:
        raise InputError(f"{source} holds no expression values")
    return dataset


def _sources(data: Any, request: Request) -> list[Any]:
    """The things to read. Study folders bring their own labels, unless others are given."""
    sources = [studies.locate(item) if isinstance(item, str | Path) else item for item in listed(data)]
    if not sources:
        raise InputError("no data were given")
    if request.labels is None:
        folders = [item for item in sources if isinstance(item, Path) and item.is_dir()]
        request.labels = [file for folder in folders if (file := studies.part(folder, "samples"))]
    return sources


def _study(data: Any) -> studies.Study:
    first = listed(data)[0]
    return studies.STUDIES.get(first.casefold() if isinstance(first, str) else "", studies.Study())


def _read_one(item: Any, request: Request) -> Dataset:
    if isinstance(item, Path):
        grid = formats.read_grid(studies.expression_file(item), request.hints)
    elif hasattr(item, "obs_names"):
        grid = h5ad.from_anndata(item, "data")
    else:
        grid = parquet.from_frame(
            item if isinstance(item, pd.DataFrame) else as_frame(item), "data", request.hints
        )
        grid.genes_in = None if isinstance(item, pd.DataFrame) else request.genes_in or "columns"
    return _arrange(grid, item, request)


def _arrange(grid: Grid, item: Any, request: Request) -> Dataset:
    folder = isinstance(item, Path) and item.is_dir()
    if folder:
        grid.genes_in = request.genes_in or "columns"
    data = layout.arrange(grid, request.orient(grid), request.hints)
    return studies.with_gene_file(data, item) if folder else data


def _stack(parts: list[Dataset], sources: list[Any], request: Request) -> Dataset:
    """Several files' samples over the genes that all of them have."""
    if len(parts) == 1:
        return parts[0]
    files = [str(item) if isinstance(item, Path) else f"data {at + 1}" for at, item in enumerate(sources)]
    genes = parts[0].X.columns
    for part, file in zip(parts, files, strict=True):
        if (shared := genes.intersection(part.X.columns, sort=False)).empty:
            raise InputError(
                f"{file} ({examples(part.X.columns, 3)}) shares no gene with "
                f"{files[0]} ({examples(genes, 3)})"
            )
        genes = shared
    origins = [file for part, file in zip(parts, files, strict=True) for _ in range(len(part.X))]
    samples = pd.concat([part.samples for part in parts])
    layout.check_sample_names(samples.index.tolist(), origins, "across the data files")
    if request.join and request.join.labels[0].by_position and len(request.join.labels) == len(parts):
        for part, file, labels in zip(parts, files, request.join.labels, strict=True):
            if len(labels.table) != len(part.X):
                raise InputError(
                    f"{labels.source} has {len(labels.table)} labels, but {file} has {len(part.X)} samples"
                )
    names = [Path(file).name for file in origins]
    samples["file"] = names if len(set(names)) == len(parts) else origins
    notes = [*dict.fromkeys(note for part in parts for note in part.notes)]
    lost = len(set().union(*(part.X.columns.tolist() for part in parts))) - len(genes)
    notes.append(f"Joined {len(parts)} files on {count(len(genes), 'shared gene')}, leaving out {lost:,}.")
    values = np.concatenate([part.X[genes].to_numpy().T for part in parts], axis=1).T
    X = pd.DataFrame(values, index=samples.index, columns=genes, copy=False)
    name = f"{parts[0].name} and {len(parts) - 1} more"
    return Dataset(X, None, samples, parts[0].genes.loc[genes], name, tuple(notes))


def read_chunks(
    data: Any, labels: Any = None, *, chunk_values: int = 2_000_000, **options: Any
) -> Iterator[Dataset]:
    """Read samples for prediction, about ``chunk_values`` values at a time.

    A text table or GCT file is read in flat memory; with genes in rows, through a temporary file.
    Anything else comes as one chunk.
    The options are those of :func:`read_dataset`, but ``need_labels`` is False unless given.
    Together the chunks hold what ``read_dataset`` returns; each note appears in one chunk only.
    """
    options.setdefault("need_labels", False)
    request = Request(labels, **options)
    first, *others = _sources(data, request)
    with TemporaryFile() as spool:
        alone = isinstance(first, Path) and not others
        outline = _outline(first, request, chunk_values, spool) if alone else None
        if outline is None:
            yield _read(data, request)
        else:
            yield from _chunks(outline, first, _study(data), request, chunk_values, spool)


def _chunks(
    outline: Grid, item: Path, study: studies.Study, request: Request, chunk_values: int, spool: IO[bytes]
) -> Iterator[Dataset]:
    # Names and labels are settled for the whole file first, so no chunk depends on where it was cut.
    genes_in = "columns" if item.is_dir() else request.orient(replace(outline, notes=[]))
    samples, genes = layout.row_names(outline, genes_in, request.hints)[1], outline.columns
    blocks = _values(studies.expression_file(item), request, chunk_values)
    if genes_in == "rows":
        samples, genes, blocks = genes, samples, _spooled_columns(spool, outline.values.shape, chunk_values)
    rows = np.flatnonzero(layout.real_samples(samples))
    columns = [at for at, name in enumerate(genes) if not is_tally(name)]
    whole, kept = request.annotate(_arrange(outline, item, request), str(item), study)
    ready, notes, start = None, whole.notes, 0
    for values in blocks:
        inside = np.flatnonzero((start <= rows) & (rows < start + len(values)))
        X = pd.DataFrame(
            values[np.ix_(rows[inside] - start, columns)], whole.X.index[inside], whole.X.columns, copy=False
        )
        start += len(values)
        y = None if whole.y is None else whole.y.iloc[inside]
        chunk = finish(
            replace(whole, X=X, y=y, samples=whole.samples.iloc[inside], notes=notes), kept.iloc[inside]
        )
        notes = () if len(chunk.X) else chunk.notes
        if len(chunk.X):
            # One chunk is held back, to carry the notes of any that follow and turn out empty.
            if ready is not None:
                yield ready
            ready = chunk
    if ready is None:
        raise InputError(f"{item} holds no expression values")
    yield replace(ready, notes=ready.notes + notes)


def _outline(item: Path, request: Request, chunk_values: int, spool: IO[bytes]) -> Grid | None:
    """All but the numbers of a large table or GCT file; None for anything else."""
    path = studies.expression_file(item)
    if not formats.may_be_table(path):
        return None
    with open_lines(path, None) as lines:
        if lines.size < 2 * chunk_values or (reader := formats.text_reader(lines)) not in (
            delimited.read,
            gct.read,
        ):
            return None
        outline = delimited.open_body(lines, request.hints).outline() if reader is delimited.read else None
    if outline is None or (not item.is_dir() and request.orient(replace(outline, notes=[])) == "rows"):
        outline = formats.read_grid(path, replace(request.hints, spool=spool))
        # A row of numeric annotation is needed before the first chunk.
        genes = layout.row_names(outline, "rows", request.hints)[1]
        return None if item.is_dir() or layout.sample_facts(genes, request.hints) else outline
    if facts := {
        outline.columns[at].casefold() for at in layout.sample_facts(outline.columns, request.hints)
    }:
        # Numeric annotation is needed with the rest, so it has to be read as text.
        request.hints = replace(request.hints, annotation=request.hints.annotation | facts)
        return _outline(item, request, chunk_values, spool)
    return outline


def _spooled_columns(spool: IO[bytes], shape: tuple[int, ...], chunk_values: int) -> Iterator[Floats]:
    """A few columns at a time, as rows, of the matrix in a file."""
    height, width = shape
    step = max(1, chunk_values // height)
    for start in range(0, width, step):
        block = np.empty((height, min(step, width - start)))
        for row in range(height):
            spool.seek(block.itemsize * (row * width + start))
            block[row] = np.frombuffer(spool.read(block[row].nbytes))
        yield block.T


def _values(path: Path, request: Request, chunk_values: int) -> Iterator[Floats]:
    with open_lines(path, None) as lines:
        body = delimited.open_body(lines, request.hints)
        rows = (row for block in body for row in block)
        for chunk in batched(rows, max(1, chunk_values // len(body.numeric))):
            yield np.array(chunk)
