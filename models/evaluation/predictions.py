"""The table of held-out predictions: ``sample``, ``label``, ``repeat``, ``fold`` and one ``p_<class>`` each.

A ``predicted`` column, where present, is the call; otherwise the most probable class is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats, Integers
from models.errors import InputError, check_choice, examples
from models.evaluation.splits import Split


def prediction_table(
    y: Any, splits: Sequence[Split], probabilities: Sequence[Floats], classes: Sequence[Any]
) -> pd.DataFrame:
    """Join each split's test samples to their probabilities, whose columns follow ``classes``."""
    y = pd.Series(y)
    rows = np.concatenate([split.test for split in splits])
    sizes = [len(split.test) for split in splits]
    columns = {
        "sample": y.index[rows],
        "label": y.to_numpy()[rows],
        "repeat": np.repeat([split.repeat for split in splits], sizes),
        "fold": np.repeat([split.fold for split in splits], sizes),
    }
    stacked = np.concatenate(probabilities, dtype=float)
    return pd.DataFrame(columns | {f"p_{name}": p for name, p in zip(classes, stacked.T, strict=True)})


def majority_predictions(y: Any, splits: Sequence[Split]) -> pd.DataFrame:
    """One guess for every sample: the classes' shares of all the training sets together.

    A guess made afresh in each fold leans away from the held-out samples (on balanced classes,
    leave-one-out makes it always wrong), and so would be too easy to beat.
    """
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    counts = sum(np.bincount(codes[split.train], minlength=len(classes)) for split in splits)
    shares = counts / np.sum(counts)
    return prediction_table(
        y, splits, [np.tile(shares, (len(split.test), 1)) for split in splits], list(classes)
    )


@dataclass(frozen=True)
class Outcomes:
    """A prediction table as arrays, with classes as column numbers of ``probabilities``."""

    classes: list[str]
    probabilities: Floats
    truth: Integers
    calls: Integers
    repeats: Integers

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Outcomes":
        # A table that joins several studies has empty columns for the other studies' classes.
        columns = [name for name in predictions if name.startswith("p_") and predictions[name].notna().any()]
        classes = [name.removeprefix("p_") for name in columns]
        probabilities = predictions[columns].to_numpy(dtype=float)
        if len(classes) < 2 or not np.isfinite(probabilities).all():
            raise InputError(
                "predictions need a probability for every sample and class, in p_<class> columns"
            )

        def codes(column: str) -> Integers:
            names = predictions[column].astype(str)
            found = np.asarray(pd.Index(classes).get_indexer(names))
            if (found < 0).any():
                raise InputError(
                    f"the predictions have no p_ column for {examples(names[found < 0].unique())}"
                )
            return found

        calls = codes("predicted") if "predicted" in predictions else probabilities.argmax(axis=1)
        return cls(classes, probabilities, codes("label"), calls, pd.factorize(predictions["repeat"])[0])

    def code(self, positive: object) -> int:
        """The positive class's column; the last one if none is named."""
        if positive is None:
            return len(self.classes) - 1
        check_choice("positive class", str(positive), self.classes)
        return self.classes.index(str(positive))
