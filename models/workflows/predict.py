"""A saved model and new samples in; calls, metrics and a page out."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from models.datasets import Dataset, read_chunks, read_dataset
from models.datasets.selection import listed, plain_value
from models.errors import InputError, examples
from models.files import staged, write_json, write_table
from models.progress import progress_bar
from models.workflows.predict_calls import Caller
from models.workflows.predict_files import SEPARATORS, check_writable, output_files
from models.workflows.predict_result import Predictions


def predict_samples(
    model: Any,
    data: Any,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    prevalence: float | None = None,
    groups: str | None = None,
    gene_map: str | Path | None = None,
    standardise_study: bool = False,
    **reading: Any,
) -> Predictions:
    """Classify new samples, as ``python -m models.predict`` does.

    Parameters
    ----------
    model : str, Path or fitted estimator
    data : Dataset, or anything that ``read_dataset`` takes
    labels : optional
        Sample annotation, as for ``read_dataset``: the true classes, the model's covariates, or both.
    out : str or Path, optional
        A ``.csv`` or ``.tsv`` file to write, with an ``.html`` page and a ``.json`` summary beside it.
    overwrite : bool
        Replace the files of an earlier run. Inputs are never replaced.
    prevalence : float, optional
        The share of the positive class at which to give predictive values.
    groups : str, optional
        An annotation column; samples that share a value count once in the metrics' intervals.
    gene_map : str or Path, optional
        A ``.chip`` or two-column file from the new data's identifiers to genes.
    standardise_study : bool
        Standardise each gene over the new samples. This assumes the training samples' mix of classes.
    **reading
        The other options of ``read_dataset``.

    Returns
    -------
    Predictions
    """
    inputs = [model, *listed(data), *listed(labels), gene_map]
    if isinstance(model, str | Path):
        from models.bayes.storage import load

        model = load(model)
    check_is_fitted(model)
    _check_prevalence(prevalence, model)
    if out is not None:
        check_writable(out := Path(out), inputs, overwrite=overwrite)
    with nullcontext() if out is None else staged(out.parent) as scratch:
        chunks = _chunks(model, data, labels, reading, whole=standardise_study)
        table, facts, notes, cautions = _call_all(model, chunks, gene_map, standardise_study, groups)
        if table["predicted"].isna().all():
            raise InputError(f"no sample can be called: {table['sample'][0]} has {table['remark'][0]}")
        unknown: list[str] = []
        if "label" in facts:
            known = _in_model_spelling(facts["label"], model, required=labels is not None)
            unknown = facts["label"][known.isna()].dropna().tolist()
            table.insert(2, "label", known.fillna(facts["label"]).to_numpy())
        elif prevalence is not None:
            raise InputError("predictive values need the samples' true classes; supply --labels")
        elif labels is not None:
            notes.append(
                "No annotation column holds the model's classes; for metrics, name one with --target."
            )
        result = Predictions(
            table, model, notes, cautions, unknown, standardise_study, prevalence, facts.get("group")
        )
        if out is not None and scratch is not None:
            _write(result, scratch / out.name)
    return result


def _check_prevalence(prevalence: float | None, model: Any) -> None:
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(f"the prevalence must be a share between 0 and 1, not {prevalence:g}")
    if prevalence is not None and model.positive_ is None:
        raise InputError(f"a prevalence applies to two classes, but the model has {len(model.classes_)}")


def _chunks(model: Any, data: Any, labels: Any, reading: dict[str, Any], *, whole: bool) -> Iterator[Dataset]:
    if isinstance(data, Dataset):
        if labels is not None or reading:
            raise InputError("a Dataset is already read; give its labels and options to read_dataset")
        return iter([data])
    covariates = [covariate.name for covariate in model.inputs_.covariates]
    options: dict[str, Any] = reading | {
        "need_labels": False,
        "known_genes": model.inputs_.preprocessor.table_.index,
        "known_classes": model.class_names_,
        "annotation": [*listed(reading.get("annotation")), *covariates],
    }
    return iter([read_dataset(data, labels, **options)]) if whole else read_chunks(data, labels, **options)


def _call_all(
    model: Any, chunks: Iterator[Dataset], gene_map: str | Path | None, standardise: bool, groups: str | None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str], list[str]]:
    """The calls, each sample's label and group where there are any, the notes and the cautions."""
    tables, facts, caller = [], [], None
    notes: list[str] = []
    with progress_bar("predicting", None, unit="sample") as bar:
        for chunk in chunks:
            _check_covariates(model, chunk)
            caller = caller or Caller(model, chunk, gene_map, standardise)
            columns = {"label": chunk.y, "group": chunk.column(groups) if groups else None}
            facts.append(pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None}))
            notes += chunk.notes
            for table in caller.calls(chunk):
                tables.append(table)
                bar.update(len(table))
    if caller is None or not tables:
        raise InputError("there are no samples to predict")
    return pd.concat(tables, ignore_index=True), pd.concat(facts), notes + caller.notes, caller.cautions


def _check_covariates(model: Any, data: Dataset) -> None:
    offered = {str(name).casefold() for name in data.samples}
    names = [covariate.name for covariate in model.inputs_.covariates]
    if absent := [name for name in names if name.casefold() not in offered]:
        raise InputError(
            f"the model needs the covariate {examples(absent)}; supply it in --labels or in the data"
        )


def _in_model_spelling(labels: pd.Series, model: Any, *, required: bool) -> pd.Series:
    """The labels as the model names its classes; NaN for any other."""
    names = model.class_names_
    loosely = {plain_value(name): name for name in names}
    spelling = {
        label: label if label in names else loosely[plain_value(label)]
        for label in labels.dropna().unique()
        if plain_value(label) in loosely
    }
    if required and labels.notna().any() and not spelling:
        raise InputError(
            f"the labels ({examples(labels.dropna().unique())}) are not the model's classes "
            f"({examples(model.class_names_)}); choose another column with --target, or say --rename OLD=NEW"
        )
    return labels.map(spelling).astype(str)


def _write(result: Predictions, out: Path) -> None:
    from models.report.predict import prediction_page

    table, page, summary = output_files(out)
    write_table(result.table, table, separator=SEPARATORS[out.suffix.lower()])
    page.write_text(prediction_page(result, out.name), encoding="utf-8")
    write_json(result.summary(), summary)
