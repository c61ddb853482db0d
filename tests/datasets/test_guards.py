import numpy as np
import pandas as pd
import pytest

from models.datasets import BUNDLED, load_dataset
from models.datasets.guards import confounded_columns, duplicate_groups, refuse_label_copy
from models.errors import InputError

COPIES = {
    "exact": lambda row, spread, random: row,
    "rescaled and rounded": lambda row, spread, random: (1.7 * row).round(),
    "logged": lambda row, spread, random: np.log2(row),
    "added noise": lambda row, spread, random: row + 0.1 * spread * random.normal(size=len(row)),
    "rescaled with noise": lambda row, spread, random: 3 * row * random.lognormal(0, 0.05, len(row)),
    "rescaled with gaps": lambda row, spread, random: (3 * row).mask(random.random(len(row)) < 0.2),
}


@pytest.fixture(scope="module")
def golub():
    return load_dataset("golub")


@pytest.mark.parametrize("name", BUNDLED)
def test_no_false_alarm_on_real_studies(name):
    data = load_dataset(name)
    assert duplicate_groups(data.X) == []
    assert confounded_columns(data.samples, data.y) == []
    refuse_label_copy(data.X, data.y)


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_copies_are_found(copy, golub):
    row = copy(golub.X.loc["7"], golub.X.std(), np.random.default_rng(0))
    assert duplicate_groups(pd.concat([golub.X, row.rename("again").to_frame().T])) == [["7", "again"]]


def test_a_study_entered_twice_across_blocks():
    values = np.random.default_rng(0).normal(size=(300, 100))
    assert duplicate_groups(np.vstack([values, 2 * values])) == [
        [str(at), str(at + 300)] for at in range(300)
    ]


def test_samples_that_only_look_alike():
    random = np.random.default_rng(0)
    level = random.lognormal(3, 1, 500)
    depth = np.r_[0.02, 0.02, np.ones(38)][:, None]
    counts = random.poisson(depth * level * random.lognormal(0, 0.3, (40, 500))).astype(float)
    counts[2:4, 60:] = np.nan
    assert duplicate_groups(counts) == []
    tissues = np.repeat(random.normal(0, 10, (2, 500)), 3, axis=0) + random.normal(size=(6, 500))
    assert duplicate_groups(tissues) == []
    assert duplicate_groups(random.normal(size=(500, 2))) == []


def test_few_genes_or_samples():
    assert duplicate_groups([[1, 2], [3, 4], [1, 2]]) == [["0", "2"]]
    assert duplicate_groups(np.ones((1, 50))) == []


@pytest.mark.parametrize("codes", [(0, 1), (2, 1), (-1.5, 7.25)])
def test_a_coded_label_is_refused(codes, golub):
    coded = golub.y.map(dict(zip(["ALL", "AML"], codes, strict=True))).astype(float)
    coded.iloc[3] = np.nan
    with pytest.raises(InputError, match="feature leak is a copy of the label"):
        refuse_label_copy(golub.X.assign(leak=coded), golub.y)


def test_an_indicator_of_one_of_several_classes_is_refused():
    y = np.repeat(list("ABC"), 10)
    with pytest.raises(InputError, match="x0"):
        refuse_label_copy(np.c_[y == "B", np.arange(30)], y)


def test_genes_that_separate_perfectly_are_fine(golub):
    refuse_label_copy(golub.X.assign(XIST=(golub.y == "AML") * np.arange(1, 73)), golub.y)
    counts, y = np.random.default_rng(0).poisson(0.5, (6, 5000)), np.repeat([0, 1], 3)
    assert (counts == y[:, None]).all(axis=0).any()
    refuse_label_copy(counts, y)


def test_confounding():
    y = pd.Series(["ALL"] * 27 + ["AML"] * 11)
    columns = {
        "Hospital": ["A"] * 25 + ["B"] * 12 + [None],
        "batch": np.resize(["1", "2"], 38),
        "subtype": y,
        "run_id": list(map(str, range(38))),
    }
    (warning,) = confounded_columns(pd.DataFrame(columns), y)
    assert "'Hospital': it alone gives the class of 35 of 37 samples, against 27" in warning


def test_unrelated_batches_seldom_warn():
    random = np.random.default_rng(0)
    batches = pd.DataFrame({f"batch {at}": random.integers(5, size=40) for at in range(60)})
    # At a level of 0.01, four or more of 60 has a probability of 0.003.
    assert len(confounded_columns(batches, np.repeat([0, 1], 20))) < 4
