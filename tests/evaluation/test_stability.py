import itertools

import numpy as np
import pytest

from models.evaluation.stability import overlap, stability


def test_stability_is_kunchevas_index_for_lists_of_one_size():
    random = np.random.default_rng(0)
    lists = [set(random.choice(40, 20, replace=False)) for _ in range(6)]
    shared = np.mean([len(a & b) for a, b in itertools.combinations(lists, 2)])
    assert stability(lists, 500) == pytest.approx((shared * 500 - 20**2) / (20 * (500 - 20)))
    assert stability([lists[0]] * 3, 500) == 1
    assert np.isnan(stability(lists[:1], 500))


def test_chance_overlap_counts_only_genes_that_both_studies_measure():
    assert overlap(set("abxy"), set("bc"), set("abcdefgh")) == (1, 0.5)
