import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import InputError
from models.evaluation.splits import make_holdouts, make_splits, make_transfer
from models.folds import inner_folds


def labels(*sizes):
    values = np.repeat(list("abcdef")[: len(sizes)], sizes)
    return pd.Series(values, [f"s{number}" for number in range(len(values))])


@pytest.mark.filterwarnings("error")
@given(st.lists(st.integers(3, 25), min_size=2, max_size=5), st.integers(2, 12), st.integers(0, 99))
def test_folds_partition_the_samples_evenly_and_train_on_every_class(sizes, cv, seed):
    y = labels(*sizes)
    splits = make_splits(y, cv=cv, seed=seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(y)))
    for split in splits:
        assert sorted([*split.train, *split.test]) == list(range(len(y)))
        assert set(y.iloc[split.train]) == set(y)
    counts = pd.DataFrame([y.iloc[split.test].value_counts() for split in splits]).fillna(0)
    assert (counts.max() - counts.min()).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


def test_repeats_differ_and_the_seed_fixes_them():
    first, again, other = (make_splits(labels(20, 20), cv=2, repeats=2, seed=seed) for seed in (0, 0, 1))
    assert [(split.repeat, split.fold) for split in first] == [(1, "1"), (1, "2"), (2, "1"), (2, "2")]
    assert list(first[0].test) == list(again[0].test)
    assert len({tuple(split.test) for split in (first[0], first[2], other[0])}) == 3


def test_many_folds_are_one_leave_one_out():
    assert [list(split.test) for split in make_splits(labels(3, 4), cv=99, repeats=5)] == [
        [n] for n in range(7)
    ]


@given(st.integers(0, 99))
def test_groups_and_duplicates_stay_on_one_side(seed):
    y = labels(20, 20)
    groups = pd.Series(np.arange(40) % 17, y.index).sample(frac=1, random_state=seed)
    related = {"groups": groups, "duplicates": [["s1", "s2"]], "seed": seed}
    family = groups[y.index].replace(2, 1).to_numpy()
    for split in make_splits(y, cv=5, **related) + make_holdouts(y, train_share=0.66, **related):
        assert not set(family[split.train]) & set(family[split.test])


def test_samples_without_a_group_are_not_one_group():
    y = labels(5, 5)
    assert len(make_splits(y, cv=99, groups=pd.Series(["p", "p", *[None] * 8], y.index))) == 9


def test_given_folds_drop_a_test_samples_twin_from_training():
    y = labels(6, 6)
    folds = pd.Series(["x", "y"] * 6, y.index)
    x, _ = make_splits(y, folds=folds, duplicates=[["s0", "s1"]])
    assert (x.fold, list(x.test), list(x.train)) == ("x", [0, 2, 4, 6, 8, 10], [3, 5, 7, 9, 11])
    (only,) = make_transfer(y, folds=folds, test_on="y")
    assert list(only.test) == [1, 3, 5, 7, 9, 11]


@pytest.mark.parametrize(("share", "tested"), [(0.66, [24, 10]), (0.8, [14, 6]), (0.9, [7, 3])])
def test_holdouts_keep_the_class_shares(share, tested):
    y = labels(70, 30)
    for split in make_holdouts(y, train_share=share, repeats=3):
        assert list(y.iloc[split.test].value_counts()) == tested


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (labels(9, 2), {}, "b has 2"),
        (labels(9), {}, "one class"),
        (labels(4, 4), {"cv": 1}, "at least 2 folds"),
        (labels(4, 4), {"folds": list("xxxxyyyy")}, "no sample of a"),
        (labels(4, 4), {"folds": list("xxxxxxxx")}, "none to train on"),
        (labels(4, 4), {"folds": [*"xyxyxyx", None]}, "no fold: s7"),
        (labels(4, 4), {"groups": list("ppppqrst"), "cv": 2}, "no sample of a"),
    ],
)
def test_impossible_splits_are_refused(y, options, message):
    with pytest.raises(InputError, match=message):
        make_splits(y, **options)


def test_inner_folds_keep_groups_together_and_survive_a_class_of_one():
    y, groups = np.array([0] * 12 + [1] * 6 + [2]), np.arange(19) // 2
    for train, test in inner_folds(y, groups):
        assert set(y[train]) == {0, 1, 2}
        assert set(groups[train]) & set(groups[test]) <= {9}
