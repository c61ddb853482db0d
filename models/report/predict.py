"""The page of calls for new samples."""

from typing import Any

import pandas as pd

from models.report.page import render

MOST_ROWS = 500


def _percent(probability: float) -> str:
    """Never rounded to certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def _rows(table: pd.DataFrame, sides: tuple[str, str]) -> list[dict[str, Any]]:
    """All the samples in order or, of too many, the uncalled and least certain."""
    if len(table) > MOST_ROWS:
        certainty = pd.Series(0.0, table.index)
        for name, called in table.groupby("predicted"):
            certainty[called.index] = called[f"p_{name}"]
        table = table.loc[certainty.nsmallest(MOST_ROWS).index]
    rows = []
    for row in table.to_dict("records"):
        call, label = (
            value if isinstance(value, str) else "" for value in (row["predicted"], row.get("label"))
        )
        p, lower, upper = (row[f"{part}_{call}"] if call else None for part in ("p", "lower", "upper"))
        trained = row["training_sample"] and f"training sample {row['training_sample']}"
        shown = {
            "call": call,
            "label": label,
            "probability": "" if p is None else _percent(p),
            "interval": None if pd.isna(lower) else (lower, p, upper),
            "genes": [row[f"genes_{side}"].split("; ") if call else [] for side in sides],
            "remark": "; ".join(filter(None, [trained, row["remark"]])),
        }
        rows.append(row | shown)
    return rows


def prediction_page(result: Any, table_name: str) -> str:
    """``result`` comes from ``predict_samples``, and its table is in the file ``table_name``."""
    model, scores = result.model, None
    if result.scored:
        from models.report.performance import performance

        scores = performance(
            result.scored, result.positive, result.groups, result.prevalence, result.all_metrics
        )
    names, ordered = model.class_names_, model.response_ == "ordered"
    return render(
        "predict.html",
        title="Predictions",
        result=result,
        model=model,
        scores=scores,
        rows=_rows(result.table, ("up", "down") if ordered else ("for", "against")),
        sides=(f"towards {names[-1]}", f"towards {names[0]}") if ordered else ("for the call", "against it"),
        labelled="label" in result.table,
        table_name=table_name,
        percent=_percent,
    )
