"""ROC curves of held-out predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve

from models.evaluation.predictions import Outcomes
from models.report.style import GREY, literal, new_figure

_PANELS_IN_A_ROW = 3
_LINES = ("-", "--", "-.")


def plot_roc(predictions: Mapping[str, pd.DataFrame], positive: object = None) -> Figure:
    """One curve for each named table of predictions; with many classes, a panel for each against the rest.

    Repeats are averaged, so the area under a curve is the mean of the repeats' areas.
    """
    models = {name: Outcomes.of(table) for name, table in predictions.items()}
    first = next(iter(models.values()))
    classes = first.classes if len(first.classes) > 2 else [first.classes[first.code(positive)]]
    columns = min(len(classes), _PANELS_IN_A_ROW)
    rows = -(-len(classes) // columns)
    width, height = (4.8, 4.2) if columns == 1 else (3.2 * columns, 3.1 * rows)
    figure, _ = new_figure(rows, columns, width=width, height=height)
    for spare in figure.axes[len(classes) :]:
        spare.remove()
    for panel, case in zip(figure.axes, classes, strict=True):
        panel.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
        lines, labels = [], []
        for number, (name, outcomes) in enumerate(models.items()):
            if (curve := _mean_curve(outcomes, outcomes.code(case))) is not None:
                lines += panel.plot(*curve, linestyle=_LINES[number % len(_LINES)])
                labels.append(f"{literal(name)} (AUC {auc(*curve):.2f})")
        rest = "the rest" if len(classes) > 1 else next(name for name in first.classes if name != case)
        panel.set(xlabel="1 - specificity", ylabel="sensitivity")
        panel.set_title(literal(f"{case} against {rest}"), fontsize="medium")
        panel.legend(lines, labels, loc="lower right", fontsize="small" if columns == 1 else "x-small")
    return figure


def _mean_curve(outcomes: Outcomes, code: int) -> tuple[Any, Any] | None:
    """The repeats' mean sensitivity just before and just after each false-positive rate that occurs."""
    cases, score = outcomes.truth == code, outcomes.probabilities[:, code]
    repeats = [outcomes.repeats == repeat for repeat in np.unique(outcomes.repeats)]
    curves = [roc_curve(cases[rows], score[rows])[:2] for rows in repeats if len(set(cases[rows])) == 2]
    if not curves:
        return None
    rates = np.unique(np.concatenate([x for x, _ in curves]))
    sides = np.column_stack([rates - 1e-12, rates + 1e-12]).ravel()
    return sides.clip(0, 1), np.mean([np.interp(sides, x, y) for x, y in curves], axis=0)
