import numpy as np
import pandas as pd
import pytest

import models
from models.bayes.fingerprints import by_fingerprint, by_sketch, fingerprints, sketches
from models.features.preprocess import Preprocessor


@pytest.mark.parametrize("name", ["golub", "alon", "alizadeh"])
def test_only_training_samples_are_recognised_even_when_rounded(name):
    X = models.load_dataset(name).X
    preprocessor = Preprocessor()
    known = fingerprints(preprocessor.fit_transform(X[::2]))
    found = by_fingerprint(preprocessor.transform(X.round(2).iloc[:, : -X.shape[1] // 10]), known)
    assert found.tolist() == [-1 if at % 2 else at // 2 for at in range(len(X))]


def test_sparse_samples_that_share_their_zeros_are_not_copies():
    X = (np.random.default_rng(0).random((600, 1000)) < 0.01).astype(float)
    preprocessor = Preprocessor("none")
    known = fingerprints(preprocessor.fit_transform(X[:500]))
    assert (by_fingerprint(preprocessor.transform(X[500:]), known) == -1).all()


def test_few_genes_are_recognised_by_their_sums():
    z = np.random.default_rng(0).normal(size=(400, 8))
    old, new = pd.Index(range(200)).astype(str), pd.Index(range(400, 800)).astype(str)
    assert by_sketch(z.round(3), sketches(z[:200]), new, old).tolist() == [*range(200), *[-1] * 200]


def test_one_equal_value_needs_the_name_too():
    z, names = np.array([[-1.0], [2.0]]), pd.Index(["a", "b"])
    assert by_sketch(z, sketches(z), pd.Index(["other", "b"]), names).tolist() == [-1, 1]
