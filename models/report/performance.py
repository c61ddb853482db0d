"""Tables of how well predictions did, for any page that shows them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from models.evaluation.metrics import calibration, confusion_matrix, metric_table, predictive_values

SHOWN = {
    "accuracy": "accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "log_loss": "log loss (lower is better)",
    "brier": "Brier score (lower is better)",
}


def with_interval(row: Any, digits: int = 2) -> str:
    """``row`` has an estimate, a lower and an upper end."""
    if pd.isna(row.estimate):
        return ""
    return f"{row.estimate:.{digits}f} ({row.lower:.{digits}f} to {row.upper:.{digits}f})"


def _calibration_sentence(predictions: pd.DataFrame, positive: object) -> str:
    slope, intercept, separated = calibration(predictions, positive=positive)
    if pd.isna(slope):
        return ""
    shown = (
        "has no finite estimate, since a threshold splits the classes without error"
        if separated
        else f"is {slope:.2f}"
    )
    return (
        f"The calibration slope {shown} (1 is ideal; below 1 is overconfident), and the "
        f"calibration intercept is {intercept:.2f} (0 is ideal)."
    )


def performance(
    tables: Mapping[str, pd.DataFrame],
    positive: object,
    groups: pd.Series | None = None,
    prevalence: float | None = None,
    metrics: Mapping[str, pd.DataFrame] | None = None,
    order: Sequence[str] | None = None,
) -> dict[str, Any]:
    """What the ``performance`` macro shows: metrics for every named table, and the rest for the first.

    ``positive`` is None for more than two classes; ``metrics`` saves computing them again; ``order`` is
    that of ordered classes.
    """
    metrics = metrics or {
        name: metric_table(table, positive=positive, groups=groups) for name, table in tables.items()
    }
    name, first = next(iter(tables.items()))
    rows = [metric for metric in SHOWN if pd.notna(metrics[name].loc[metric, "estimate"])]
    columns = {model: [with_interval(table.loc[row]) for row in rows] for model, table in metrics.items()}
    counts = confusion_matrix(first).round(1)
    counts = (counts if order is None else counts.loc[list(order), list(order)]).add_prefix("called ")
    sentences = []
    if positive is not None:
        sentences.append(_calibration_sentence(first, positive))
        share = prevalence or float((first["label"].astype(str) == str(positive)).mean())
        if 0 < share < 1:
            values = predictive_values(first, share, positive=positive, groups=groups)
            sentences.append(
                f"Where {100 * share:.3g}% of samples are {positive}{'' if prevalence else ', as here'}, the "
                f"positive predictive value is {with_interval(values.loc['ppv']) or 'undefined'} and the "
                f"negative predictive value is {with_interval(values.loc['npv']) or 'undefined'}."
            )
    return {
        "name": name,
        "positive": positive,
        "metrics": pd.DataFrame({"": [SHOWN[row] for row in rows]} | columns),
        "confusion": counts.rename_axis("true class").reset_index(),
        "sentences": [sentence for sentence in sentences if sentence],
    }
