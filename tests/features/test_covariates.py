import numpy as np
import pandas as pd
import pytest

from models import InputError
from models.features.covariates import Covariate


def column(values, dtype=None):
    return pd.Series(values, name="c", dtype=dtype)


def test_a_number_is_standardised_and_a_gap_is_the_average():
    covariate = Covariate.fit(column([40.0, 60.0, np.nan]))
    assert covariate.encode(column(["70", None])).tolist() == [[2.0], [0.0]]


@pytest.mark.parametrize(
    ("trained", "written"),
    [
        (column(["F", "M"] * 3), [" f", "m"]),
        (column(["F", "M"] * 3, "category"), ["F", "M"]),
        (column([1.0, 2.0] * 3), ["1", "2"]),
        (column([False, True] * 3), ["FALSE", "True"]),
    ],
)
def test_levels_match_as_a_file_writes_them_and_an_unseen_one_is_the_average(trained, written):
    covariate, new = Covariate.fit(trained), column([*written, "7", None])
    assert covariate.encode(new).tolist() == [[0.5, -0.5], [-0.5, 0.5], [0, 0], [0, 0]]
    assert covariate.unseen(new).tolist() == [False, False, True, False]


@pytest.mark.parametrize("wrong", ["old", np.inf])
def test_a_bad_value_among_numbers_is_named(wrong):
    with pytest.raises(InputError, match="sample 12 has"):
        Covariate.fit(column([*range(40, 52), wrong]))
