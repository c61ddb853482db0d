"""How few genes are enough: held-out loss against the size of the panel."""

from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.evaluation.crossval import CrossValidation
from models.evaluation.metrics import paired_difference, point_estimate

SIZES = (1, 2, 3, 5, 10, 20)
TOLERANCE = 0.01  # of log loss: twice the Monte Carlo error that cross-validation allows


def panel_curve(validation: CrossValidation, estimator: Any, whole: pd.DataFrame) -> pd.DataFrame:
    """For each size: the log loss, its excess over the predictions ``whole``, and whether to recommend it.

    Every fold chooses its own panels. The smallest size whose excess is within the tolerance is recommended.
    ``genes_used`` is the folds' mean, which is less than the size where few genes are supported.
    """

    def work(fold: int) -> tuple[int, list[Floats]]:
        table = validation.fit(estimator, fold, panel=max(SIZES)).genes_
        best = table.loc[table["in_panel"], "gene"].unique().tolist()
        # Where few genes are supported, the larger sizes are all one panel.
        lengths = [min(size, len(best)) for size in SIZES]
        tested = {
            length: validation.test(
                validation.fit(estimator, fold, genes=best[:length], panel=None, effort=3), fold
            )[0]
            for length in set(lengths)
        }
        return len(best), [tested[length] for length in lengths]

    rows = []
    supported, by_fold = zip(*validation.each_fold(work, "panels"), strict=True)
    for size, probabilities in zip(SIZES, zip(*by_fold, strict=True), strict=True):
        table = validation.table(probabilities)
        excess = paired_difference(table, whole, "log_loss", groups=validation.units)
        rows.append((size, np.minimum(size, supported).mean(), point_estimate(table, "log_loss"), *excess))
    curve = pd.DataFrame(rows, columns=["genes", "genes_used", "log_loss", "excess", "lower", "upper"])
    enough = curve["excess"] <= TOLERANCE
    return curve.assign(recommended=enough & (enough.cumsum() == 1))
