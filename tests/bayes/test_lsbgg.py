import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import models
from models.inference.regression import Normal
from tests.inference import oracle


@pytest.fixture(scope="module")
def golub():
    return models.load_dataset("golub")


@pytest.fixture(scope="module")
def fit(golub):
    return models.LSBGG(random_state=0).fit(golub.X, golub.y)


def test_golub_converges_with_the_known_markers_near_the_top(fit):
    assert (fit.name_, fit.diagnostics_["converged"]) == ("LSBGG", True)
    assert {"CD33", "ZYX", "CST3"} <= set(fit.genes_["symbol"][:10])


def test_two_seeds_agree_on_p_active(golub, fit):
    other = models.LSBGG(random_state=1).fit(golub.X, golub.y)
    first, second = (each.genes_.set_index("gene").sort_index() for each in (fit, other))
    # Below 20 active draws in all, the normal approximation to the error fails.
    seen = (first["p_active"] + second["p_active"]) * len(fit.stacked("beta")) >= 20
    gaps = (first["p_active"] - second["p_active"]).abs()
    assert seen.sum() > 20
    assert (gaps / np.hypot(first["p_active_error"], second["p_active_error"]))[seen].max() < oracle.Z_LIMIT


def test_shuffled_labels_give_no_active_gene(golub):
    shuffled = np.random.default_rng(0).permutation(golub.y.to_numpy())
    assert models.LSBGG(random_state=0).fit(golub.X, shuffled).genes_["p_active"].max() < 0.5


X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 10))).add_prefix("g")
X["g1"] = 1.0  # dropped as constant, so that the model's genes are not the file's
SCORES = "gene,score\n" + "".join(f"g{index},{10 - index}\n" for index in range(10))
DIRECTION = '[direction]\nfile = "effects.csv"\n'


@pytest.fixture
def prior_of(tmp_path):
    """The prior that reaches the sampler, from a file with ``top`` before its ranking and ``rest`` after."""

    def fit_with(rest="", top="", labels="ab", model=models.LSBGG, **settings):
        (tmp_path / "scores.csv").write_text(SCORES)
        (tmp_path / "effects.csv").write_text("gene,logFC\ng0,0.8\ng2,-0.4\n")
        path = tmp_path / "prior.toml"
        path.write_text(f'format = 1\n{top}\n[[ranking]]\nfile = "scores.csv"\n{rest}')
        estimator = model(prior=path, transform="none", precision="prediction", random_state=0, **settings)
        return estimator.fit(X, np.resize(list(labels), 12)).regression_.prior

    return fit_with


def test_the_files_settings_reach_the_model(prior_of):
    top = "shape = 2.0\nslab = 3.0\nlog_total = { mean = -1, sd = 0.5 }"
    prior = prior_of("trust = { mean = 1, sd = 0.2 }", top)
    assert prior.hyperpriors == {"log_total": Normal(-1, 0.5), "trust": Normal(1, 0.2)}
    assert (set(prior.shape), prior.slab) == ({2}, 3)
    z = prior.rankings[0].z
    assert np.all(np.diff(z) < 0)
    np.testing.assert_allclose(prior.scales({"log_total": 0.3, "trust": 1.5}), np.exp(0.3) * softmax(1.5 * z))
    overruled = prior_of(top=top, shape=4.0, slab=None, scale=0.1)
    assert (set(overruled.shape), overruled.slab) == ({4}, np.inf)
    np.testing.assert_allclose(overruled.scales({"trust": 0.0}), 0.1)


@pytest.mark.parametrize("model", [models.LSBGG, models.BLR, models.Horseshoe])
def test_a_fixed_trust_is_not_learned(prior_of, model):
    fixed, learned = prior_of("trust = { mean = 2, sd = 0 }", model=model), prior_of(model=model)
    assert list(fixed.hyperpriors) == ["log_total"]
    np.testing.assert_allclose(fixed.scales({}), learned.scales({"trust": 2.0}))


def test_bins_fix_each_genes_shape_and_scale(prior_of):
    prior = prior_of(
        "[[bin]]\ntop = 0.3\nshape = 1.0\nscale = 0.5\n[[bin]]\ntop = 1.0\nshape = 3.0\nscale = 0.01"
    )
    assert prior.hyperpriors == {"log_total": Normal(0, 0)}
    assert prior.shape.tolist() == [1, 1] + [3] * 7
    assert prior.scales({}).tolist() == [0.5, 0.5] + [0.01] * 7


@pytest.mark.parametrize(
    ("up_in", "settings", "signs"),
    [
        ("", {}, [1]),
        ('up_in = "b"', {}, [1]),
        ('up_in = "a"', {}, [-1]),
        ('up_in = "a"', {"positive": "a"}, [1]),
        ('up_in = "b"', {"labels": "abc"}, [0, 1, 0]),
        ('up_in = "c"', {"labels": "abc", "order": "c,a,b"}, [-1]),
    ],
)
def test_directions_face_the_class_that_they_were_given_for(prior_of, up_in, settings, signs):
    effects = np.outer(signs, [0.8, -0.4] + [0] * 7)
    means = prior_of(f'{DIRECTION}use = "mean"\n{up_in}', **settings)
    chances = prior_of(f"{DIRECTION}confidence = 0.8\n{up_in}", **settings)
    np.testing.assert_allclose(means.mean, effects)
    np.testing.assert_allclose(chances.p_up, 0.5 + 0.3 * np.sign(effects))
    assert means.p_up is chances.mean is None


@pytest.mark.parametrize(
    ("up_in", "order", "message"),
    [
        ("", None, "must name its class"),
        ('up_in = "b"', "a,b,c", "first or last"),
        ('up_in = "d"', None, "names 'd'"),
    ],
)
def test_a_direction_without_a_clear_class_is_refused(prior_of, up_in, order, message):
    with pytest.raises(models.InputError, match=message):
        prior_of(DIRECTION + up_in, labels="abc", order=order)


def test_where_the_default_prior_does_not_apply_the_fit_is_sbgg():
    default, plain = (
        model(precision="prediction", random_state=0).fit(X, np.arange(12) % 2)
        for model in (models.LSBGG, models.SBGG)
    )
    assert default.name_ == "SBGG"
    np.testing.assert_array_equal(default.predict_proba(X), plain.predict_proba(X))


@pytest.fixture(scope="module")
def subtypes():
    """Three classes that a few of 150 genes separate, so the likelihood pushes them towards the bound."""
    y = np.arange(60) % 3
    genes = np.random.default_rng(0).normal(size=(60, 150))
    genes[:, :3] += 8 * np.eye(3)[y]
    return genes, y


@pytest.mark.parametrize(
    ("settings", "bound"),
    [({}, 2.5), ({"slab": 4}, 4), ({"order": [0, 1, 2]}, 5), ({"genes": 120}, 5), ({"panel": 3}, 5)],
)
def test_a_softmax_on_a_whole_profile_has_half_the_bound(subtypes, settings, bound):
    options = {"transform": "none", "precision": "prediction", "background": False, "random_state": 0}
    fit = models.SBGG(**options, **settings).fit(*subtypes)
    assert 0.9 * bound < np.abs(fit.stacked("beta")).max() <= bound
    # A panel's gene table is that of the fit that chose it.
    assert 0.9 * bound < fit.genes_[["lower", "upper"]].abs().max().max() <= bound


BINS = "[[bin]]\ntop = 0.3\nshape = 1.0\nscale = 0.5\n[[bin]]\ntop = 1.0\nshape = 1.0\nscale = 0.01"


@pytest.mark.parametrize(
    ("top", "rest", "settings"),
    [
        ("", "", {}),
        ("shape = 2.0\nslab = 3.0", "", {}),
        ("shape = 2.0\nslab = 3.0", "", {"shape": 3, "slab": None}),
        ("", BINS, {}),
        ("", BINS, {"background": True}),
    ],
)
def test_the_model_without_the_literature_is_otherwise_the_same(subtypes, tmp_path, top, rest, settings):
    genes = pd.DataFrame(subtypes[0]).add_prefix("g")
    pd.DataFrame({"gene": genes.columns, "score": -np.arange(150.0)}).to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "prior.toml").write_text(f'format = 1\n{top}\n[[ranking]]\nfile = "s.csv"\n{rest}')
    model = models.LSBGG(prior=tmp_path / "prior.toml", transform="none", precision="prediction", **settings)
    plain = model.without_literature(model.literature_for(genes))

    def makeup(estimator):
        fit = estimator.fit(genes, subtypes[1])
        prior, draws = fit.regression_.prior, fit.posterior_.draws
        parts = "background" in draws, "variance_trust" in draws, fit.recalibration_ is not None
        return prior.slab, set(prior.shape), parts

    assert makeup(plain) == makeup(model)
    assert (model.name_, plain.name_) == ("LSBGG", "SBGG")
