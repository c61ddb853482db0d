import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics as reference

from models import InputError
from models.evaluation import metrics
from models.evaluation.splits import make_splits


def table(n=100, classes=2, signal=1.0, seed=0):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.arange(n) % (classes + 1) % classes)
    p = special.softmax(signal * np.eye(classes)[truth] + random.normal(size=(n, classes)).round(1), axis=1)
    names = np.array(list("abcd")[:classes])
    columns = {
        "sample": [f"s{k}" for k in range(n)],
        "label": names[truth],
        "repeat": 1,
        "fold": np.arange(n) % 5,
    }
    return pd.DataFrame(columns | {f"p_{name}": column for name, column in zip(names, p.T, strict=True)})


@pytest.mark.parametrize("classes", [2, 4])
def test_estimates_match_scikit_learn(classes):
    rows = table(classes=classes)
    y, p = rows["label"], rows.filter(like="p_").to_numpy()
    calls, score = np.array(list("abcd"))[p.argmax(axis=1)], p[:, 1] if classes == 2 else p
    precision, recall, f, _ = reference.precision_recall_fscore_support(y, calls, average="macro")
    expected = {
        "accuracy": reference.accuracy_score(y, calls),
        "balanced_accuracy": reference.balanced_accuracy_score(y, calls),
        "sensitivity": reference.recall_score(y == "b", calls == "b"),
        "specificity": reference.recall_score(y != "b", calls != "b"),
        "auc": reference.roc_auc_score(y, score, multi_class="ovr"),
        "log_loss": reference.log_loss(y, p),
        "brier": reference.brier_score_loss(y, p, pos_label="b"),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f": f,
    }
    assert metrics.metric_table(rows, positive="b")["estimate"].to_dict() == pytest.approx(expected)
    np.testing.assert_allclose(metrics.confusion_matrix(rows), reference.confusion_matrix(y, calls))


@pytest.mark.parametrize("signal", [1, 30])
def test_a_proportion_gets_the_exact_binomial_interval(signal):
    rows = table(signal=signal)
    found = metrics.metric_table(rows, positive="b")
    for name, n in (("accuracy", 100), ("sensitivity", 33), ("specificity", 67)):
        exact = stats.binomtest(round(found.loc[name, "estimate"] * n), n).proportion_ci()
        # Three standard errors of a 2.5% quantile of 4,000 draws, at the widest of these intervals.
        assert tuple(found.loc[name, ["lower", "upper"]]) == pytest.approx(exact, abs=0.011)
    assert (found["upper"] - found["lower"] > 0.02).all()


def test_intervals_cover_the_truth():
    truth = metrics.point_estimate
    population = table(n=60_000, signal=1.5, seed=999)
    true = pd.Series({name: truth(population, name) for name in metrics.METRICS})
    found = [metrics.metric_table(table(n=45, signal=1.5, seed=seed), positive="b") for seed in range(100)]
    covered = np.mean([(each["lower"] <= true) & (true <= each["upper"]) for each in found], axis=0)
    assert covered.min() >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / 100)


def test_repeats_and_copies_within_a_group_are_not_new_samples():
    once = table()
    copied = pd.concat([once, once.assign(sample=once["sample"] + "'")], ignore_index=True)
    groups = pd.Series(list(once["sample"]) * 2, copied["sample"])
    shuffled = [once.groupby("label").sample(frac=1, random_state=k).assign(repeat=k) for k in range(8)]
    names = shuffled[0]["sample"].to_numpy()
    repeated = pd.concat([each.assign(sample=names) for each in shuffled], ignore_index=True)
    expected = metrics.metric_table(once, positive="b")
    np.testing.assert_allclose(metrics.metric_table(copied, positive="b", groups=groups), expected)
    found = metrics.metric_table(repeated, positive="b")
    np.testing.assert_allclose(
        found["upper"] - found["lower"], expected["upper"] - expected["lower"], rtol=0.15
    )


def test_the_predicted_column_is_the_call():
    found = metrics.metric_table(table().assign(predicted="b"), positive="b")["estimate"]
    assert (found["sensitivity"], found["specificity"]) == (1, 0)
    assert found["auc"] > 0.7


@pytest.mark.parametrize(("gained", "lost"), [(4, 0), (7, 0), (12, 6), (20, 5)])
def test_a_difference_in_accuracy_agrees_with_mcnemars_exact_test(gained, lost):
    rows = table()
    wrong = rows["label"].map({"a": "b", "b": "a"})
    a = rows.assign(predicted=rows["label"].mask(rows.index < lost, wrong))
    b = rows.assign(predicted=rows["label"].mask(rows.index >= 100 - gained, wrong))
    gap = metrics.paired_difference(a, b.iloc[::-1], "accuracy")
    assert gap.estimate == pytest.approx((gained - lost) / 100)
    exact = stats.binomtest(gained, gained + lost).pvalue
    assert (gap.lower > 0) == (exact < 0.05)
    assert metrics.paired_p_value(a, b, "accuracy") == pytest.approx(exact, abs=3 * np.sqrt(2 * exact / 4000))


def test_a_paired_difference_needs_the_same_splits():
    with pytest.raises(InputError, match="same splits"):
        metrics.paired_difference(table(), table().assign(fold=1), "auc")


def test_fold_scores_are_the_folds_own_accuracy_and_average_to_any_metric():
    rows = table()
    right = (rows["p_b"] > rows["p_a"]) == (rows["label"] == "b")
    np.testing.assert_allclose(metrics.fold_scores(rows, "accuracy"), right.groupby(rows["fold"]).mean())
    for name in metrics.METRICS:
        assert metrics.fold_scores(rows, name).mean() == pytest.approx(metrics.point_estimate(rows, name))


def test_majority_guessing_is_not_made_worse_by_leaving_one_out():
    y = pd.Series(["a", "b"] * 10)
    found = metrics.metric_table(metrics.majority_predictions(y, make_splits(y, cv=20)), positive="b")[
        "estimate"
    ]
    assert list(found[["accuracy", "auc", "log_loss"]]) == pytest.approx([0.5, 0.5, np.log(2)])


def test_calibration_matches_statsmodels_and_names_separation():
    from statsmodels.api import GLM, add_constant, families

    rows = table()
    cases, log_odds = (rows["label"] == "b").to_numpy(float), special.logit(rows["p_b"].to_numpy())
    slope = GLM(cases, add_constant(log_odds), families.Binomial()).fit().params[1]
    shift = GLM(cases, np.ones(100), families.Binomial(), offset=log_odds).fit().params[0]
    assert metrics.calibration(rows, positive="b") == pytest.approx((slope, shift, False), abs=1e-5)
    separated = metrics.calibration(table(signal=9), positive="b")
    assert (separated.slope, separated.separated, np.isfinite(separated.intercept)) == (np.inf, True, True)
    assert np.isnan(metrics.calibration(rows.assign(p_a=0.5, p_b=0.5), positive="b").slope)


def test_predictive_values_follow_bayes_rule_and_doubt_a_perfect_score():
    rows = table()
    found = metrics.predictive_values(rows, 0.33, positive="b")["estimate"]
    cases, calls = rows["label"] == "b", rows["p_b"] > rows["p_a"]
    assert list(found) == pytest.approx([cases[calls].mean(), 1 - cases[~calls].mean()])
    rare = metrics.predictive_values(table(signal=30), 0.01, positive="b").loc["ppv"]
    assert rare["estimate"] == 1 and rare["lower"] < 0.2
