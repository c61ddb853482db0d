"""The order in which a model holds the classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from models.errors import InputError, examples


def find_class(name: object, classes: Sequence[Any], option: str) -> int:
    """The position of a class, named in any letter case."""
    names = [str(label) for label in classes]
    matches = [index for index, label in enumerate(names) if label.casefold() == str(name).strip().casefold()]
    if str(name) in names:
        return names.index(str(name))
    if len(matches) != 1:
        raise InputError(f"{option} names {name!r}, but the classes are {examples(names, 20)}")
    return matches[0]


def model_order(
    classes: Sequence[Any], positive: object, order: Sequence[Any] | None
) -> tuple[str, list[int]]:
    """The response, and the classes' positions from the model's first class to its last.

    Of two classes the positive one comes last, so that a positive coefficient speaks for it.
    """
    if len(classes) < 2:
        raise InputError(
            f"classifying needs two or more classes, but the labels hold one class: {classes[0]}"
        )
    positions = list(range(len(classes)))
    if order is not None:
        names = order.split(",") if isinstance(order, str) else order
        positions = [find_class(name, classes, "the order") for name in names]
        if sorted(positions) != list(range(len(classes))):
            raise InputError(f"the order must name each class once: {examples(classes, 20)}")
    if len(classes) > 2:
        if positive is not None:
            raise InputError(f"a positive class applies to two classes, but there are {len(classes)}")
        return "softmax" if order is None else "ordered", positions
    last = positions[1] if positive is None else find_class(positive, classes, "the positive class")
    return "binary", [1 - last, last]


def calls(probabilities: np.ndarray, positive: int, threshold: float | None) -> np.ndarray:
    """The position of the class called for each sample: the likeliest, unless a threshold is set."""
    if threshold is None:
        return np.asarray(probabilities.argmax(axis=1))
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)
