import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from models.evaluation.significance import (
    across_datasets,
    corrected_t_test,
    holm,
    permutation_p_value,
    permuted_rows,
)

# Accuracy in Table 2 of Avali, Cooper and Gopalakrishnan (2014): 12 data sets x 10 classifiers.
AVALI = """
GP1,GP2,LP,J48,NB,simple,ridge,CART,SVM,RF
96.72,96.72,96.72,98.36,96.72,98.36,96.72,100.0,98.36,88.52
93.02,93.02,88.37,66.28,84.88,81.4,86.05,76.74,93.02,79.07
78.05,74.63,73.17,80.98,78.54,82.93,83.9,79.02,80.49,80.49
98.61,97.22,98.61,84.72,98.61,90.28,94.44,83.33,98.61,94.44
97.22,97.22,94.44,91.67,100.0,94.44,97.22,94.44,97.22,91.67
91.67,91.67,75.0,55.0,88.33,71.67,78.33,65.0,91.67,78.33
70.0,71.67,70.42,60.0,65.83,67.5,65.42,57.08,69.17,65.42
97.4,97.4,97.4,70.13,89.61,94.81,97.4,68.83,97.4,85.71
96.15,85.9,89.74,82.05,83.33,93.59,93.59,80.77,98.72,92.31
100.0,100.0,100.0,92.31,97.44,97.44,100.0,87.18,100.0,97.44
89.16,85.14,82.33,72.69,79.92,80.72,86.75,80.72,89.96,81.12
91.21,92.43,80.37,93.46,90.59,95.5,95.5,94.89,92.43,96.11
"""


def test_avalis_tables_5_and_6_are_reproduced():
    found = across_datasets(pd.read_csv(io.StringIO(AVALI)), "GP1")
    assert list(found["p_t"].round(2)) == [0.18, 0.01, 0.01, 0.02, 0.06, 0.20, 0.00, 0.06, 0.01]
    assert list(found["p_wilcoxon"].round(2)) == [0.22, 0.02, 0.01, 0.02, 0.07, 0.31, 0.01, 0.09, 0.01]
    printed = [1.35, 4.39, 12.63, 3.78, 4.22, 1.99, 10.93, -0.65, 5.71]
    assert list(found["difference"]) == pytest.approx(printed, abs=0.01)
    assert list(found.index[found["p_t_holm"] < 0.05]) == ["J48", "CART", "RF"]
    assert found["p_wilcoxon_holm"].min() > 0.05


def test_identical_and_missing_methods_show_nothing():
    scores = pd.DataFrame({"a": [0.1, 0.5, 0.9], "same": [0.1, 0.5, 0.9], "failed": np.nan})
    found = across_datasets(scores, "a")
    assert list(found.loc["same", ["p_t", "p_wilcoxon"]]) == [1, 1]
    assert found.loc["failed", ["p_t", "p_wilcoxon"]].isna().all()


def test_holm_matches_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p = np.random.default_rng(0).random(12) ** 3
    np.testing.assert_allclose(holm([np.nan, *p]), [np.nan, *multipletests(p, method="holm")[1]])


def test_the_corrected_test_holds_its_level_on_correlated_folds_where_a_plain_one_fails():
    random, folds, trials = np.random.default_rng(0), 100, 1500
    # Folds that each test a tenth of the samples correlate by about a tenth.
    gaps = np.sqrt(0.1) * random.normal(size=(trials, 1)) + np.sqrt(0.9) * random.normal(size=(trials, folds))
    zero = pd.Series(np.zeros(folds))
    rate = np.mean([corrected_t_test(pd.Series(row), zero, 1 / 9) < 0.05 for row in gaps])
    assert rate == pytest.approx(0.05, abs=3 * np.sqrt(0.05 * 0.95 / trials))
    assert (stats.ttest_1samp(gaps, 0, axis=1).pvalue < 0.05).mean() > 0.4


def test_the_corrected_test_declines_without_enough_spread_or_splits():
    assert np.isnan(corrected_t_test(pd.Series([1.0] * 30), pd.Series([0.5] * 30), 1 / 2))
    assert np.isnan(corrected_t_test(pd.Series([1.0, 0.9]), pd.Series([0.5, 0.5]), 1))


def test_shuffles_keep_the_design():
    y = np.array([*"aabbaabb", *"abababab"])
    units, blocks = np.arange(16) // 2, np.repeat([0, 1, 1, 1], 4)
    shuffles = np.array(
        [y[permuted_rows(y, units, blocks, np.random.default_rng(seed))] for seed in range(60)]
    )
    assert (shuffles[:, 0:8:2] == shuffles[:, 1:8:2]).all()
    assert (shuffles[:, 8::2] != shuffles[:, 9::2]).all()
    assert (shuffles[:, 0] != shuffles[:, 2]).all()
    assert all(len(set(column)) == 2 for column in shuffles.T)


def test_a_permutation_p_value_counts_ties_and_the_real_labels():
    assert permutation_p_value(0.3, [0.1 + 0.2, 0.1, 0.2]) == 0.5
