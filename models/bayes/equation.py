"""A linear model's whole equation as one table. docs/predict.md says how to read it."""

from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.errors import InputError
from models.features.transforms import WHOLE_SAMPLE

_FIRST_COLUMNS = [
    "kind",
    "term",
    "symbol",
    "level",
    "transform",
    "offset",
    "reference",
    "mean",
    "sd",
    "limit",
]
_POWERS = ("constant", "linear", "square")


def equation_table(model: Any) -> pd.DataFrame:
    """Every term of a fitted linear model, with its preprocessing and its posterior mean coefficient.

    The table alone gives the posterior mean of the linear predictor for a new sample.

    Parameters
    ----------
    model : LSBGG, SBGG, BLR or Horseshoe
        Fitted or loaded.

    Returns
    -------
    DataFrame
        ``kind`` is ``intercept``, ``cutpoint``, ``covariate``, ``gene`` (largest coefficient first) or
        ``reference`` (a gene that only helps to normalise a sample). The last column is ``coefficient``;
        with unordered classes there is one ``coefficient_<class>`` each.
    """
    if not hasattr(model, "mean_coefficients"):
        raise InputError(f"{model.title} is not a linear model, so it has no equation")
    softmax = model.response_ == "softmax"
    columns = [f"coefficient_{name}" for name in model.class_names_] if softmax else ["coefficient"]

    def terms(facts: pd.DataFrame, coefficients: Floats) -> pd.DataFrame:
        return facts.assign(**dict(zip(columns, coefficients.reshape(len(columns), -1), strict=True)))

    parts = [terms(*_constants(model))]
    if model.inputs_.covariate_columns:
        parts.append(terms(_covariates(model), _mean(model, "gamma")))
    slopes, genes = np.add(*model.mean_coefficients()), _input_genes(model)
    own = genes.iloc[model.inputs_.positions].assign(kind="gene")
    if "polynomial" in model.arrays_:
        own = own.assign(**dict(zip(_POWERS, model.arrays_["polynomial"], strict=True)))
    parts.append(terms(own, slopes).iloc[np.argsort(-np.abs(slopes).max(axis=0), kind="stable")])
    if model.inputs_.preprocessor.transform_ in WHOLE_SAMPLE:
        others = genes.drop(own.index).dropna(subset="reference")
        parts.append(others.drop(columns=["mean", "sd", "limit"]).assign(kind="reference"))
    table = pd.concat(parts, ignore_index=True)
    return table.reindex(columns=[*_FIRST_COLUMNS, *(name for name in _POWERS if name in table), *columns])


def _mean(model: Any, name: str) -> Floats:
    return np.asarray(model.stacked(name).mean(axis=0, dtype=float))


def _constants(model: Any) -> tuple[pd.DataFrame, Floats]:
    """The cutpoints between ordered classes, or the intercept with any fixed offset."""
    names = model.class_names_
    if model.response_ == "ordered":
        cuts = [f"{model.link} P(class >= {name})" for name in names[1:]]
        return pd.DataFrame({"kind": "cutpoint", "term": cuts}), _mean(model, "cutpoints")
    term = "softmax" if model.response_ == "softmax" else f"{model.link} P({names[1]})"
    intercept = _mean(model, "intercept") + model.arrays_.get("offset", 0.0)
    return pd.DataFrame({"kind": "intercept", "term": [term]}), np.asarray(intercept)


def _covariates(model: Any) -> pd.DataFrame:
    rows = [
        {
            "kind": "covariate",
            "term": covariate.name,
            "level": level,
            "mean": centre,
            "sd": covariate.sd or 1.0,
        }
        for covariate in model.inputs_.covariates
        for level, centre in zip(
            covariate.levels or [None], covariate.centres, strict=bool(covariate.columns)
        )
    ]
    return pd.DataFrame(rows)


def _input_genes(model: Any) -> pd.DataFrame:
    preprocessor = model.inputs_.preprocessor
    symbols = model.genes_.drop_duplicates("gene").set_index("gene")["symbol"]
    table = preprocessor.table_[["reference", "mean", "sd", "limit"]]
    return table.assign(
        term=table.index,
        symbol=symbols.reindex(table.index),
        transform=preprocessor.transform_,
        offset=preprocessor.offset_,
    )
