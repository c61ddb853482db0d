from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import models
from models.bayes.groups import display_names
from models.evaluation.crossval import HeldOut
from models.report.checks import plot_predictive
from models.report.fit import covariate_effects
from models.workflows.study import prepare


def study(n_samples=60, n_genes=30, effect=2.0, **annotation):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(n_samples, n_genes))).add_prefix("g").rename(index="s{}".format)
    y = pd.Series(["a", "b"] * (n_samples // 2), X.index)
    X["g0"] += effect * (y == "b")
    return models.Dataset(X, y, pd.DataFrame(annotation, X.index), pd.DataFrame(index=X.columns), "toy")


def test_the_numbers_do_not_depend_on_the_threads():
    one, two = (models.analyse(study(n_genes=120), cv=3, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.predictions["SBGG"], two.predictions["SBGG"], check_exact=True)
    pd.testing.assert_frame_equal(one.model.genes_, two.model.genes_, check_exact=True)


def test_a_genes_r_hat_is_shown_with_its_own_limit():
    analysis = models.analyse(study(), cv=0)
    variables = analysis.model.diagnostics_["variables"]
    for row in variables.values():
        row["r_hat"] = 1.002
    variables["beta (worst gene)"]["r_hat"] = 1.011
    verdict, figures, *_ = analysis.answers["Did the sampler converge?"]
    assert verdict == "Yes."
    assert "1.011 for a gene (limit 1.05) and 1.002 (limit 1.01) for the rest" in figures


def test_shuffled_golub_labels_give_a_null_result():
    golub = models.load_dataset("golub")
    shuffled = pd.Series(np.random.default_rng(0).permutation(golub.y.to_numpy()), golub.y.index)
    analysis = models.analyse(replace(golub, y=shuffled), "sbgg")
    standard_error = np.sqrt((47 + 25 + 1) / (12 * 47 * 25))  # of the AUC under the null
    assert abs(analysis.metrics["SBGG"].loc["auc", "estimate"] - 0.5) < 3 * standard_error
    assert analysis.model.genes_["p_active"].max() < 0.5
    assert analysis.answers["Can these samples be classified?"][0].startswith("No")
    assert "a lead, not a finding" in analysis.answers["Which genes matter?"][0]


@pytest.mark.parametrize(
    ("true_genes", "effect", "verdict"),
    [(slice(0, 8), 0.7, "Yes."), (slice(-2, None), 2.0, "No: it made the predictions worse.")],
)
def test_a_fixed_prior_is_judged_by_its_predictions(tmp_path, true_genes, effect, verdict):
    data = study(n_samples=80, n_genes=2000, effect=0)
    data.X.iloc[:, true_genes] += effect * (data.y == "b").to_numpy()[:, None]
    scores = -np.arange(2000.0)
    pd.DataFrame({"gene": data.X.columns, "score": scores}).to_csv(tmp_path / "scores.csv", index=False)
    (tmp_path / "prior.toml").write_text(
        'format = 1\n[[ranking]]\nfile = "scores.csv"\ntrust = { mean = 5, sd = 0 }\n'
    )
    analysis = models.analyse(
        data, prior=tmp_path / "prior.toml", cv=5, background=False, variance_prior=False
    )
    assert analysis.answers["Did the literature help?"][0] == verdict
    with_it, without = (analysis.held_out[role].predictions for role in ("model", "no literature"))
    assert with_it[["sample", "fold"]].equals(without[["sample", "fold"]])


def test_controls_are_tested_on_the_same_folds():
    golub = models.load_dataset("golub")
    analysis = models.analyse(
        replace(golub, X=golub.X.iloc[:, 1800:2000]), prior="leukemia", cv=3, controls=True
    )
    assert set(analysis.differences.index.unique("against")) == {
        "no literature",
        "shuffled ranking",
        "paper count",
        "majority guess",
    }
    assert not analysis.predictions["shuffled ranking"].equals(analysis.predictions["LSBGG"])
    assert "ranking by paper count" in " ".join(analysis.answers["Did the literature help?"])


@pytest.mark.parametrize(("effect", "finding"), [(0, "add nothing clear to"), (4, "genes add to")])
def test_genes_are_compared_with_the_covariates_alone(effect, finding):
    age = np.random.default_rng(2).normal(size=60) + np.tile([0, 1.5], 30)
    data = study(effect=effect, age=age.astype(str), batch=np.repeat(["x", "y", "z"], 20))
    analysis = models.analyse(data, covariates=["Age", "batch"], folds="batch")
    assert finding in " ".join(analysis.answers["Can these samples be classified?"])
    assert analysis.metrics["covariates only"].loc["auc", "estimate"] > 0.75


def test_copies_and_groups_stay_in_one_fold_and_confounding_is_named():
    data = study(n_genes=200, patient=np.arange(60) // 3, site=["north", "south"] * 30)
    data.X.iloc[58] = data.X.iloc[0]
    analysis = models.analyse(data, "ridge", cv=4, groups="patient")
    folds = analysis.predictions["ridge"].set_index("sample")["fold"]
    assert folds["s58"] == folds["s0"]
    assert (folds.groupby(data.samples["patient"]).nunique() == 1).all()
    assert "s0 = s58" in " ".join(analysis.warnings)
    assert "confounded with 'site'" in " ".join(analysis.warnings)


def test_a_miss_cost_sets_the_calls_and_is_saved(tmp_path):
    analysis = models.analyse(study(effect=1), cv=3, miss_cost=4, positive="a")
    table = analysis.predictions["SBGG"]
    assert table["p_a"].between(0.2, 0.5).any()
    assert ((table["predicted"] == "a") == (table["p_a"] >= 0.2)).all()
    analysis.model.save(tmp_path / "model.nc")
    assert models.load(tmp_path / "model.nc").threshold == 0.2


def test_twins_form_a_group_and_one_gene_is_panel_enough():
    data = study(n_samples=80, effect=3.5)
    data.X["g1"] = data.X["g0"] + np.random.default_rng(3).normal(0, 0.05, 80)
    analysis = models.analyse(data, cv=4, panel_curve=True, slab=20)
    group, singles = analysis.groups.iloc[0], analysis.model.genes_.set_index("gene")["p_active"]
    assert set(group["genes"]) == {"g0", "g1"}
    assert singles[["g0", "g1"]].max() < 0.9
    assert group["p_any_active"] > 0.99
    assert analysis.panel_curve.query("recommended")["genes"].tolist() == [1]


def test_a_patient_column_keeps_samples_together_unasked():
    data = study(Patient_ID=np.arange(60) // 3)
    ready = prepare(data, cv=4)
    patients = data.samples["Patient_ID"].to_numpy()
    assert all(set(patients[split.train]).isdisjoint(patients[split.test]) for split in ready.splits)
    assert "'Patient_ID'" in ready.protocol
    assert prepare(study(individual=["patient", "control"] * 30)).units.is_unique


def test_constant_genes_are_named_as_the_cause():
    data = study()
    with pytest.raises(models.InputError, match="no gene of toy varies"):
        prepare(replace(data, X=data.X * 0))


def test_ties_in_a_single_gene_are_not_copies():
    data = study(n_genes=1)
    assert not prepare(replace(data, X=data.X.round(1))).warnings


def test_probes_of_one_gene_are_told_apart():
    genes = pd.DataFrame({"gene": ["p1", "p2", "p3", "p3", "p4"], "symbol": ["A", "A", "B", "B", ""]})
    assert list(display_names(genes)) == ["A [p1]", "A [p2]", "B", "B", "p4"]


def test_a_gain_within_monte_carlo_error_is_no_verdict():
    analysis = models.analyse(study(effect=4), "ridge", cv=3)
    question = "Can these samples be classified?"
    assert analysis.answers[question][0] == "Yes."
    noisy = analysis.held_out | {"model": HeldOut(analysis.held_out["model"].predictions, 1.0)}
    assert replace(analysis, held_out=noisy).answers[question][0].startswith("Weakly")


def test_covariate_effects_agree_with_plain_logistic_regression():
    rng = np.random.default_rng(0)
    age, male = rng.normal(60, 10, 600), rng.random(600) < 0.5
    data = study(600, 1, effect=0, age=age, sex=np.where(male, "m", "f"))
    ill = rng.logistic(size=600) < (age - 60) / 10 - male
    data = replace(data, y=pd.Series(np.where(ill, "b", "a"), data.y.index))
    effects = covariate_effects(models.analyse(data, "sbgg", covariates=["age", "sex"], cv=0, genes=[]).model)
    expected = LogisticRegression().fit(np.c_[(age - 60) / age.std(), male], ill).coef_[0]
    assert effects["change"][1] == "m against f"
    np.testing.assert_allclose(effects["mean"], expected, atol=0.05)  # a quarter of a posterior sd


def test_literature_that_only_overfits_less_has_not_helped():
    data = study(effect=0)
    analysis = models.analyse(data, prior=pd.Series(np.linspace(0.1, 9, 30), data.X.columns), cv=3)
    guess = analysis.held_out["majority guess"]
    sure = np.where(guess.predictions["label"] == "a", 0.2, 0.8)
    wrong = HeldOut(guess.predictions.assign(p_a=sure, p_b=1 - sure), 0.0)
    analysis = replace(analysis, held_out=analysis.held_out | {"model": guess, "no literature": wrong})
    assert analysis.differences.loc[("no literature", "log_loss"), "upper"] < 0
    assert analysis.answers["Did the literature help?"][0].startswith("The data cannot tell")


def test_missing_covariate_values_are_counted():
    notes = prepare(study(age=[np.nan, np.nan, *range(58)]), covariates=["age"]).notes
    assert "'age' is missing for 2 of 60" in notes[-1]


def test_ordered_classes_keep_their_order_in_the_report(tmp_path):
    data, order = study(n_genes=3), ["low", "mid", "high"]
    data = replace(data, y=pd.Series(order * 20, data.y.index))
    models.analyse(data, "sbgg", order=order, cv=2).write(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert sorted(order, key=lambda name: page.index(f"called {name}")) == order


def test_patients_never_meet_their_own_samples_under_given_folds_or_loo():
    data = study(patient=np.arange(60) // 3, batch=np.repeat(["x", "y", "z"], 20))
    analysis = models.analyse(data, folds="batch")
    patients = data.samples["patient"].to_numpy()
    assert all(set(patients[each.train]).isdisjoint(patients[each.test]) for each in analysis.study.splits)
    assert analysis.loo is None


def test_samples_numbered_in_another_order_are_refused():
    data = study()
    X, y = data.X.reset_index(drop=True), data.y.reset_index(drop=True)
    with pytest.raises(models.InputError, match="different orders"):
        models.SBGG().fit(X, y[::-1])


def three_classes(n_genes=30):
    data = study(n_genes=n_genes, effect=0)
    y = pd.Series(["a", "b", "b", "c"] * 15, data.y.index)
    data.X["g0"] += 4 * (y == "c")
    return replace(data, y=y)


def test_a_prevalence_needs_two_classes():
    with pytest.raises(models.InputError, match="prevalence applies to two classes, but there are 3"):
        models.analyse(three_classes(), prevalence=0.1)


def test_a_group_of_genes_names_its_class():
    data = three_classes()
    data.X["g1"] = data.X["g0"] + np.random.default_rng(3).normal(0, 0.05, 60)
    assert "at least one is active for c with" in str(models.analyse(data, cv=0, slab=20))


@pytest.mark.filterwarnings("error::pymc.exceptions.ImplicitFreezeWarning")
@pytest.mark.parametrize("group", ["prior", "posterior"])
def test_unordered_classes_are_checked_by_the_commonest_ones_share(group):
    data = three_classes(120)
    fit = models.SBGG(precision="prediction", random_state=0).fit(data.X, data.y)
    panel = plot_predictive(fit, group).axes[0]
    assert panel.get_xlabel().startswith("share of b")
    assert panel.collections[-1].get_offsets()[0, 0] == pytest.approx(0.5)


def test_a_panel_curve_says_when_few_genes_were_supported():
    analysis = models.analyse(study(effect=4), cv=3, panel_curve=True)
    used = analysis.panel_curve.set_index("genes")["genes_used"]
    assert used[1] == 1
    assert 1 <= used[20] < 10  # one gene of the thirty matters
    none_enough = replace(analysis, panel_curve=analysis.panel_curve.assign(recommended=False))
    assert f"the largest averaged {used[20]:.1f}" in str(none_enough)
