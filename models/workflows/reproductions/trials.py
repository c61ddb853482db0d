"""The held-out results of comparisons, with genes chosen inside the folds or before them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from models.evaluation.metrics import Interval, metric_table, paired_difference, point_estimate
from models.workflows.grid import Outcome

BEFORE, INSIDE = "ours, leaky", "ours, in folds"


def _facts(outcome: Outcome) -> dict[str, Any]:
    return {"study": outcome.study.name, **vars(outcome.cell)}


@dataclass(frozen=True)
class Trials:
    """Outcomes, to narrow by ``study``, ``model``, ``selector``, ``genes`` and ``leaky``, and to score."""

    outcomes: Sequence[Outcome]

    def __add__(self, other: "Trials") -> "Trials":
        return Trials([*self.outcomes, *other.outcomes])

    def __call__(self, leaky: bool = False, **wanted: Any) -> "Trials":
        """Those with the given values, or with one of a list; the honest ones unless ``leaky``."""
        lists = {key: value if isinstance(value, list) else [value] for key, value in wanted.items()}
        lists["leaky"] = [leaky]
        return Trials([o for o in self.outcomes if all(_facts(o)[key] in lists[key] for key in lists)])

    @property
    def predictions(self) -> pd.DataFrame:
        """One table. Studies add samples; further trials of one study are repeats, and so add no evidence."""
        tables, repeats = [], Counter[str]()
        for outcome in self.outcomes:
            name, table = outcome.study.name, outcome.predictions
            sample = f"{name}:" + table["sample"].astype(str)
            tables.append(table.assign(sample=sample, repeat=table["repeat"] + repeats[name]))
            repeats[name] += table["repeat"].max()
        return pd.concat(tables, ignore_index=True).fillna(0.0)

    def score(self, metric: str = "accuracy") -> float:
        return point_estimate(self.predictions, metric, positive=self.outcomes[0].study.positive)

    def interval(self, metric: str = "accuracy") -> Interval:
        table = metric_table(self.predictions, positive=self.outcomes[0].study.positive)
        return Interval(*table.loc[metric])

    def gain_over(self, other: "Trials", metric: str = "accuracy") -> Interval:
        """The paired difference from as many trials on the same splits."""
        return paired_difference(self.predictions, other.predictions, metric)

    def table(self, rows: Any, columns: Any, metric: str = "accuracy") -> pd.DataFrame:
        """A metric, or ``"error"``, as a grid. What the rows and columns leave out is averaged."""
        if metric == "error":
            return 1 - self.table(rows, columns)
        scores = pd.DataFrame(_facts(each) | {metric: Trials([each]).score(metric)} for each in self.outcomes)
        return scores.pivot_table(metric, rows, columns, sort=False)
