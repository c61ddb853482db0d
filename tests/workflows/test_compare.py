from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB

from models import BLR, Dataset, InputError, compare_models, load_dataset
from models.baselines.ensembles import Bagged, Boosted
from models.compare import main
from models.features.selection import SELECTORS, GeneSelector
from models.workflows.classifiers import make_classifier

QUIET = {"jobs": 1, "progress": False}


def made(n=40, genes=60, signal=2.0, seed=0, name="made"):
    """Two classes that differ in the first five genes."""
    random = np.random.default_rng(seed)
    index = pd.Index([f"s{k}" for k in range(n)])
    y = pd.Series(np.where(np.arange(n) % 2, "ill", "well"), index)
    X = pd.DataFrame(random.normal(size=(n, genes)), index, [f"g{k}" for k in range(genes)])
    X.iloc[1::2, :5] += signal
    samples = pd.DataFrame({"family": np.arange(n) // 2, "site": np.arange(n) // (n // 2)}, index).astype(str)
    return Dataset(X, y, samples, pd.DataFrame(index=X.columns), name)


def of(table, method):
    return table[table["method"] == method]


@pytest.mark.parametrize("select", ["sam", "pca", "none"])
def test_a_cell_is_the_named_pipeline_fitted_to_each_training_set(select):
    data = load_dataset("alon")
    result = compare_models(data, "svm", select=select, genes=20 if select == "sam" else None, cv=3, **QUIET)
    options = {"none": {}, "pca": {"select": "pca"}, "sam": {"select": "sam", "genes": 20}}[select]
    found = result.predictions.query("model == 'svm'").set_index("sample")[["p_normal", "p_tumor"]]
    for split in result.studies[0].splits:
        model = make_classifier("svm", **options).fit(data.X.iloc[split.train], data.y.iloc[split.train])
        test = data.X.iloc[split.test]
        np.testing.assert_allclose(found.loc[test.index], model.predict_proba(test), atol=2e-3)


def test_nothing_learned_sees_a_test_sample():
    data = made()
    options = {"select": list(SELECTORS), "genes": [8, "tune"], "folds": "site", "test_on": "1", **QUIET}
    X, y = data.X.copy(), data.y.copy()
    X.iloc[21:] = 50 * np.random.default_rng(1).normal(size=X.iloc[21:].shape)
    y.iloc[20:] = y.iloc[20:].to_numpy()[::-1]
    before, after = (
        compare_models(each, "naive-bayes", **options).predictions.query("sample == 's20'")["p_ill"]
        for each in (data, replace(data, X=X, y=y))
    )
    assert len(before) == 2 * len(SELECTORS)
    np.testing.assert_array_equal(before, after)


def test_noise_gives_chance_unless_genes_are_selected_before_splitting():
    noise = made(n=100, genes=10_000, signal=0)
    result = compare_models(
        noise,
        "naive-bayes",
        select=list(SELECTORS),
        genes=50,
        cv=5,
        also_select_before_splitting=True,
        **QUIET,
    )
    board = result.leaderboard.set_index("selector")
    # Cross-validation on noise varies about 1.3 times as much as 100 coin tosses.
    assert (board["accuracy"] - 0.5).abs().max() < 3 * 1.3 * 0.05
    inflated = board["if_selected_before_splitting"].dropna()
    assert len(inflated) == len(SELECTORS) - 1
    assert inflated.min() > 0.75
    assert len(result.predictions) == 100 * (len(SELECTORS) + 1)


@pytest.mark.parametrize(
    ("name", "published"), [("golub", 0.014), ("alon", 0.147), ("alizadeh", 0.010), ("nci60", 0.256)]
)
def test_svm_error_is_in_line_with_diaz_uriarte_and_alvarez_de_andres(name, published):
    accuracy = of(compare_models(name, "svm", **QUIET).metrics, "svm").set_index("metric").loc["accuracy"]
    assert accuracy["lower"] <= 1 - published <= accuracy["upper"]


def test_a_ranking_is_made_once_for_each_fold(monkeypatch):
    sizes, fit = [], GeneSelector.fit
    monkeypatch.setattr(GeneSelector, "fit", lambda self, X, y: sizes.append(len(X)) or fit(self, X, y))
    compare_models(made(), "knn,naive-bayes,entropy-tree", select="gs,sam", genes=[5, 10, 20], cv=4, **QUIET)
    assert sizes == [30] * 8


def test_tuning_finds_that_few_genes_carry_the_signal():
    result = compare_models(made(n=60, genes=600), "knn", genes="tune", cv=3, **QUIET)
    assert of(result.fits, "knn, t-test tune")["n_genes"].max() <= 25


def test_groups_and_copies_never_straddle_a_split():
    data = made()
    data.X.iloc[10] = data.X.iloc[0]
    result = compare_models(data, "knn", groups="family", cv=5, repeats=2, **QUIET)
    rows = of(result.predictions, "knn")
    family = data.samples["family"].replace("5", "0")[rows["sample"]].to_numpy()
    assert rows.groupby(["repeat", family])["fold"].nunique().max() == 1
    assert "s0 = s10" in " ".join(result.datasets["notes"][0])


@pytest.mark.parametrize(
    ("options", "fits", "tested", "protocol"),
    [
        ({"cv": "loo"}, 40, 1, "leave-one-out"),
        ({"split": 0.8, "repeats": 3}, 3, 8, "stratified 80/20 split, 3 times"),
        ({"folds": "Site"}, 2, 20, "each Site held out in turn"),
    ],
)
def test_protocols(options, fits, tested, protocol):
    result = compare_models(made(), "naive-bayes", **options, **QUIET)
    assert list(of(result.fits, "naive-bayes")["tested"]) == [tested] * fits
    assert result.datasets["protocol"][0] == protocol
    assert result.leaderboard["method"][0] == "naive-bayes"
    assert result.tests["p_holm"].item() < 0.01


def two_platforms():
    """The second study is unlogged, in another gene order, and lacks ten genes."""
    other = made(seed=1, name="second")
    return [made(name="first"), replace(other, X=100 * 2 ** other.X.iloc[:, 49::-1])]


def test_transfer_trains_on_one_study_and_tests_on_the_other_over_shared_genes():
    result = compare_models(two_platforms(), "ridge", genes=5, studies="transfer", **QUIET)
    assert list(result.datasets["dataset"]) == ["first to second", "second to first"]
    assert list(result.datasets["genes"]) == [50, 50]
    assert result.predictions.query("dataset == 'first to second'")["sample"].str.startswith("second:").all()
    assert result.table("accuracy")["ridge, t-test 5"].min() > 0.85
    assert result.study_overlap[["shared", "by_chance"]].to_numpy().tolist() == [[5, 0.5]]


def test_pooled_studies_can_treat_the_lab_as_random():
    options = {"select": "anova-mixed,anova-adjusted", "adjust": "site", "genes": 5, "cv": 4}
    result = compare_models(two_platforms(), "knn", studies="pooled", **options, **QUIET)
    assert set(result.selections["gene"]) == {f"g{k}" for k in range(5)}
    assert list(result.stability["stability"]) == [1, 1]
    assert list(result.selector_overlap["shared"]) == [5]


def test_the_permutation_test_tells_signal_from_noise():
    data = [made(name="signal"), made(signal=0, name="noise")]
    result = compare_models(data, "knn,naive-bayes", genes=5, cv=3, permutations=19, **QUIET)
    found = result.permutations.set_index("dataset")
    assert list(found.loc["signal", "p_best"]) == [0.05, 0.05]
    assert found.loc["noise", "p"].min() > 0.05
    assert (found["p_best"] >= found["p"]).all()
    assert found["shuffled_mean"].to_numpy() == pytest.approx(0.5, abs=3 * 0.11 / np.sqrt(19))


def test_the_last_boosting_round_is_the_reported_error():
    result = compare_models(made(signal=1), "logitboost,adaboost", genes=5, cv=2, **QUIET)
    last = result.rounds.groupby("method")["error"].last()
    assert last.to_dict() == pytest.approx(result.table("error").iloc[0].drop("majority").to_dict())


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("no\nluck")

    def predict_proba(self, X):
        raise NotImplementedError


def test_a_failing_cell_is_reported_and_loses_no_other(tmp_path):
    result = compare_models(made(), {"broken": Broken(), "bayes": GaussianNB()}, cv=3, out=tmp_path, **QUIET)
    assert list(result.leaderboard["method"]) == ["bayes", "majority"]
    assert result.problems.to_numpy().tolist() == [["made", "broken", "failed", "RuntimeError: no luck"]]
    for shown in (repr(result), result._repr_html_(), (tmp_path / "report.html").read_text()):
        assert "RuntimeError: no luck" in shown
    compare_models(made(), {"broken": Broken()}, genes=5, cv=3, permutations=1, out=tmp_path, **QUIET)
    assert "Every method failed" in (tmp_path / "report.html").read_text()


def test_a_rerun_reuses_only_fits_whose_data_and_settings_are_unchanged(tmp_path):
    data = made()

    def reused(data=data, models=None, **changes):
        options = {"genes": 5, "cv": 3, "out": tmp_path, **QUIET} | changes
        result = compare_models(data, models or {"m": GaussianNB()}, **options)
        return [outcome.reused for outcome in result.outcomes[1:]]

    assert reused() == [0]
    with (tmp_path / "finished.jsonl").open("a") as journal:
        journal.write('["cut short')
    assert reused(models={"m": GaussianNB(), "knn": "knn"}, genes=[5, 9]) == [3, 0, 0, 0]
    assert reused(models={"knn": "knn"}, genes=9) == [3]
    nudged = data.X.copy()
    nudged.iloc[0, 0] += 1e-9
    assert reused(replace(data, X=nudged)) == [0]
    assert reused(replace(data, y=data.y.iloc[::-1].set_axis(data.y.index))) == [0]
    assert reused(models={"m": GaussianNB(var_smoothing=0.1)}) == [0]
    assert reused(seed=1) == reused(select="gs") == reused(transform="rank") == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": "best"}, "unknown selector 'best'; choose from t-test"),
        ({"genes": "0"}, "whole number above 0"),
        ({"genes": 5, "select": "none"}, "need a selector"),
        ({"also_select_before_splitting": True}, "need a selector"),
        ({"select": "anova-adjusted"}, "--adjust"),
        ({"select": "anova-mixed"}, "--lab"),
        ({"adjust": "site"}, "--adjust needs"),
        ({"groups": "donor"}, "no column 'donor'"),
        ({"folds": "site", "split": 0.8}, "not both"),
        ({"folds": "site", "test_on": "7"}, "choose from 0, 1"),
        ({"studies": "transfer"}, "two or more"),
        ({"positive": "sick"}, "choose from ill, well"),
        ({"transform": "sqrt"}, "unknown transform"),
        ({"metric": "f1"}, "choose from balanced_accuracy"),
    ],
)
def test_a_grid_that_cannot_run_is_refused_before_it_starts(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        compare_models(made(), "knn", out=tmp_path / "out", **options, **QUIET)
    assert not (tmp_path / "out").exists()


def test_the_command_writes_its_files_and_resumes_without_being_told_where(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = [
        "--data",
        "alon,simulated:alon",
        "--models",
        "KNN",
        "--genes",
        "10",
        "--split",
        "66/34",
        "--jobs",
        "1",
    ]
    assert main(command) == main(command) == 0
    assert "Reused 2 finished fits" in capsys.readouterr().out
    (folder,) = (tmp_path / "reports").iterdir()
    predictions = pd.read_csv(folder / "cv_predictions.csv")
    assert {"model", "sample", "label", "repeat", "fold", "p_tumor", "p_case"} < set(predictions)
    assert len(pd.read_csv(folder / "across_datasets.csv")) == 1
    assert main(["--select", "nope"]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_a_bayesian_model_gets_raw_values_and_the_folds_own_genes():
    data = load_dataset("golub")
    result = compare_models(
        data, "lsbgg", select="sam", genes=20, folds="split", test_on="test", prior="leukemia", **QUIET
    )
    (split,) = result.studies[0].splits
    model = make_classifier(
        "lsbgg", select="sam", genes=20, prior="leukemia", precision="prediction", n_jobs=1
    )
    model.fit(data.X.iloc[split.train], data.y.iloc[split.train])
    assert set(result.selections["gene"]) == set(model.genes_["gene"])
    found = of(result.predictions, "lsbgg, sam 20")[["p_ALL", "p_AML"]]
    np.testing.assert_allclose(found, model.predict_proba(data.X.iloc[split.test]))


def test_a_prior_that_cannot_apply_is_refused_or_if_only_the_default_disclosed():
    with pytest.raises(InputError, match="lsbgg cannot run on made"):
        compare_models(made(), "lsbgg", prior="cancer", **QUIET)
    with pytest.raises(InputError, match="the prior is for lsbgg"):
        compare_models(made(), "sbgg", prior="cancer", **QUIET)
    assert "no literature was used" in repr(compare_models(made(), "lsbgg", genes=5, split=0.8, **QUIET))


def test_an_edited_prior_file_is_not_resumed_from(tmp_path):
    path, reused = tmp_path / "prior.tsv", []
    for best in (0, 0, 9):
        path.write_text("symbol\tscore\n" + "".join(f"g{k}\t{100 - abs(k - best)}\n" for k in range(60)))
        result = compare_models(
            made(), "lsbgg", genes=5, split=0.8, prior=path, out=tmp_path / "out", **QUIET
        )
        reused.append(result.outcomes[1].reused)
    assert reused == [0, 1, 0]


def test_the_command_matches_two_files_classes_and_trains_on_each_to_test_the_other(tmp_path, capsys):
    first, second = two_platforms()
    first.X.assign(label=first.y).to_csv(tmp_path / "first.csv", index_label="sample")
    second.X.assign(label=second.y.replace({"ill": "tumour", "well": "normal"})).to_csv(
        tmp_path / "second.csv", index_label="sample"
    )
    command = ["--data", str(tmp_path / "first.csv"), str(tmp_path / "second.csv"), "--studies", "transfer"]
    command += ["--models", "knn", "--genes", "5", "--jobs", "1", "--out", str(tmp_path / "out")]
    assert main(command) == 2
    assert "match them with --rename" in capsys.readouterr().err
    assert main([*command, "--rename", "tumor=ill"]) == 2
    assert "no study has the class tumor" in capsys.readouterr().err
    assert main([*command, "--rename", "tumour=ill", "--rename", "normal=well"]) == 0
    assert pd.read_csv(tmp_path / "out" / "leaderboard.csv").query("model == 'knn'")["accuracy"].min() > 0.8


def test_bagging_and_boosting_wrap_a_bayesian_model():
    members = {wrapper.__name__: wrapper(BLR(precision="prediction"), 3) for wrapper in (Bagged, Boosted)}
    result = compare_models(made(), members, genes=5, cv=2, **QUIET)
    assert result.problems.empty
    assert list(result.leaderboard["n_genes"]) == [5, 5, 0]
    assert result.leaderboard["accuracy"][:2].min() > 0.85


def test_a_patients_samples_stay_together_unasked():
    alon = load_dataset("alon")
    paired = replace(alon, samples=alon.samples.assign(patient=(np.arange(62) // 2).astype(str)))
    table = compare_models(paired, ["naive-bayes"], cv=3, jobs=1).predictions
    assert (table.groupby(table["sample"].map(paired.samples["patient"]))["fold"].nunique() == 1).all()
