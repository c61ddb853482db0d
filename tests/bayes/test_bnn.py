import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import models
from models import BNN, InputError
from models.bayes import bnn_pymc
from models.inference import evidence
from models.inference.density import Density
from models.inference.evidence import Evidence
from models.inference.network import Network, predictor, slopes
from models.inference.posterior import Posterior
from models.inference.regression import Normal, Ranking

RESPONSES = [
    ("binary", "logit"),
    ("binary", "probit"),
    ("softmax", "logit"),
    ("ordered", "logit"),
    ("ordered", "probit"),
]


def quick(**settings):
    return BNN(**{"inference": "evidence", "transform": "none", "random_state": 0} | settings)


def noise(n_samples, n_genes, seed):
    values = np.random.default_rng(seed).normal(size=(n_samples, n_genes))
    return pd.DataFrame(values).add_prefix("g")


def xor(n_samples, seed):
    X = noise(n_samples, 20, seed)
    return X, (X.g0 * X.g1 > 0).astype(int)


def small_network(response, link):
    rng = np.random.default_rng(1)
    X, covariates, n_classes = rng.normal(size=(90, 3)), rng.normal(size=(90, 1)), 3 - (response == "binary")
    latent = 3 * np.tanh(X[:, 0]) - X[:, 1] + covariates[:, 0] + rng.logistic(size=90)
    y = np.digitize(latent, [0] if n_classes == 2 else [-1, 1])
    rankings = (Ranking("trust", np.array([1.0, 0.3, -1.2]), Normal(0.5, 0.8)),)
    return Network(X, covariates, y, n_classes, 2, np.array([0.0, 0.2, 0.0]), rankings, response, link)


def probabilities_by_hand(network, w):
    """(sample, class), for one set of weights."""
    eta = np.tanh(network.X @ w["input_weights"] + w["hidden_bias"]) @ w["output_weights"].T
    eta = eta + network.covariates @ w["gamma"].T + w.get("intercept", 0)
    if network.response == "softmax":
        return softmax(eta, axis=1)
    cdf = expit if network.link == "logit" else stats.norm.cdf
    return np.diff(cdf(np.r_[-np.inf, w.get("cutpoints", 0), np.inf] - eta[:, None]))


def log_tilt_by_hand(network, trust):
    return np.log(3 * softmax(2 * (network.offset + trust * network.z[0]))) / 2


def one(network, flat):
    return {name: values[0] for name, values in network.named(flat[None]).items()}


@pytest.fixture(scope="module")
def golub():
    return models.load_dataset("golub")


# The tests of NUTS and ADVI share one architecture, 20 genes and one ranking, so that it is compiled once.
@pytest.fixture(scope="module")
def golub_fit(golub):
    return BNN(prior="cancer", random_state=0).fit(golub.X, golub.y)


def ranking(*best):
    symbols = ["TP53", "MYC", "KRAS", "EGFR", "PTEN", "BRAF", "RB1", "APC", "CD33", "ZYX"]
    symbols += ["ALB", "INS", "ACTB", "GAPDH", "MPO", "CD19", "CD4", "IL6", "TNF", "CST3"]
    scores = pd.Series(np.random.default_rng(0).permutation(20).astype(float), index=symbols)
    scores.iloc[list(best)] += 20
    return scores


class TestEvidence:
    @pytest.mark.parametrize("error", evidence.ERRORS)
    @pytest.mark.parametrize(("response", "link"), RESPONSES)
    def test_the_updates_stop_at_mackays_fixed_point(self, response, link, error, monkeypatch):
        monkeypatch.setattr(evidence, "_TOLERANCE", 1e-5)
        network = small_network(response, link)
        search = Evidence(network, error, np.random.default_rng(0))
        assert search.settled
        flat, targets = search.point.flat, np.eye(network.n_classes)[network.y].ravel()
        relevance, n_shrunk = np.exp(search.log_relevance), network.places["output_weights"].stop
        units = np.r_[np.repeat(0.5 / 3**0.5 * relevance, 2), np.full(n_shrunk - 6, 5 / 2**0.5)]
        sds = np.r_[units / search.alpha**0.5, 1, 1, np.full(len(flat) - n_shrunk - 2, 2.5)]

        def fitted(weights):
            return probabilities_by_hand(network, one(network, weights)).ravel()

        def data_error(weights):
            if error == "squared":
                return np.sum((fitted(weights) - targets) ** 2) / 2
            return -np.log(fitted(weights)[targets == 1]).sum()

        def cost(weights):
            return search.beta * data_error(weights) + np.sum((weights / sds) ** 2) / 2

        assert np.abs(approx_fprime(flat, cost) * sds).max() < 0.01

        jacobian = approx_fprime(flat, fitted)
        weight = search.beta if error == "squared" else 1 / np.maximum(fitted(flat), 1e-12)
        hessian = (jacobian.T * weight) @ jacobian
        # The biases are integrated out, which leaves the Hessian of the weights that alpha governs.
        own, rest = slice(n_shrunk), slice(n_shrunk, None)
        through_rest = np.linalg.solve(hessian[rest, rest] + np.diag(sds[rest] ** -2), hessian[rest, own])
        reduced = hessian[own, own] - hessian[own, rest] @ through_rest
        eigenvalues = np.linalg.eigvalsh(reduced * np.outer(units, units))
        gamma = np.sum(eigenvalues / (eigenvalues + search.alpha))
        assert search.gamma == pytest.approx(gamma, rel=1e-3)
        assert search.alpha == pytest.approx(gamma / np.sum((flat[own] / units) ** 2), rel=1e-3)

        precision = hessian + np.diag(sds**-2)
        determined = 1 - np.linalg.inv(precision).diagonal() / sds**2
        if error == "squared":
            free = 90 * (network.n_classes - 1) - determined.sum()
            assert search.beta == pytest.approx(free / (2 * data_error(flat)), rel=1e-3)

        # With the curvature held, the evidence times the prior is level in each relevance and in the trust.
        def objective(point):
            moved = sds * np.r_[np.repeat(np.exp(point[:3]) / relevance, 2), np.ones(len(sds) - 6)]
            occam = np.linalg.slogdet(np.eye(len(sds)) + hessian * np.outer(moved, moved))[1] / 2
            prior = stats.norm.logpdf(point, [*log_tilt_by_hand(network, point[3]), 0.5], [1, 1, 1, 0.8])
            return prior.sum() - occam - np.sum((flat / moved) ** 2) / 2

        assert np.abs(approx_fprime(np.r_[search.log_relevance, search.trust], objective, 1e-6)).max() < 0.01

        spread = search.gaussian.draw(20_000, np.random.default_rng(0)) * sds @ np.linalg.cholesky(precision)
        assert np.abs(np.cov(spread.T) - np.eye(len(sds))).max() < 5 * np.sqrt(2 / 20_000)

    def test_a_search_that_is_cut_short_says_so(self, monkeypatch):
        monkeypatch.setattr(evidence, "_MOST_STEPS", 12)
        with pytest.warns(ConvergenceWarning, match="had not settled"):
            assert quick().fit(*xor(100, 0)).diagnostics_["converged"] is False

    def test_the_evidence_rejects_a_start_that_fits_noise(self):
        X, y = noise(60, 20, 0).to_numpy(), np.arange(60) % 2
        network, rng = Network(X, X[:, :0], y, 2, 4, np.zeros(20)), np.random.default_rng(0)
        overfitted = Evidence(network, "cross-entropy", rng, first_alpha=0.05)
        assert quick().fit(X, y).diagnostics_["gamma"] < 0.6 * overfitted.gamma

    def test_only_squared_error_has_a_beta(self):
        assert quick().fit(*xor(100, 0)).diagnostics_["beta"] is None
        assert quick(error="squared").fit(*xor(100, 0)).diagnostics_["beta"] > 0

    def test_linearised_outputs_match_the_network_to_first_order(self):
        network, rng = small_network("softmax", "logit"), np.random.default_rng(0)
        flat = rng.normal(size=(1, network.places["intercept"].stop))
        mode, near = network.named(flat), network.named(flat + 1e-4 * rng.normal(size=flat.shape))
        exact, linear = (predictor(near, network.X, network.covariates, about) for about in (None, mode))
        assert (
            np.abs(exact - linear).max()
            < 1e-5
            < np.abs(exact - predictor(mode, network.X, network.covariates)).max()
        )


@pytest.mark.parametrize("linearised", [False, True])
def test_slopes_are_the_derivatives_of_the_predictor(linearised):
    network, rng = small_network("binary", "logit"), np.random.default_rng(0)
    weights, mode = network.prior_draws(3, rng), network.prior_draws(1, rng) if linearised else None
    for gene, step in enumerate(1e-6 * np.eye(3)):
        up, down = (predictor(weights, network.X + way * step, network.covariates, mode) for way in (1, -1))
        assert slopes(weights, network.X, mode)[..., gene] == pytest.approx((up - down) / 2e-6, abs=1e-6)


@pytest.mark.parametrize(("response", "link"), RESPONSES)
def test_the_pymc_model_is_its_equations(response, link):
    network, rng = small_network(response, link), np.random.default_rng(0)
    coords = {"gene": list("abc"), "class": list("xyz"), "covariate": ["age"], "specimen": list(range(90))}
    model = bnn_pymc.network_model(network, coords)
    shapes = {f"standard_{name}": network.layout[name][0] for name in ("input_weights", "output_weights")}
    shapes |= {name: shape for name, (shape, _) in list(network.layout.items())[2:]}
    w = {name: rng.normal(size=shape) / 2 for name, shape in shapes.items()}
    w |= {"standard_relevance": rng.normal(size=3), "log_total": np.array(-0.3), "trust": np.array(0.9)}
    if response == "ordered":
        w["cutpoints"] = np.array([-0.5, 1.0])
    sds = {"log_total": 0.5, "trust": 0.8, "gamma": 2.5, "intercept": 2.5, "cutpoints": 2.5}
    expected = sum(stats.norm.logpdf(w[name], 0.5 * (name == "trust"), sds.get(name, 1)).sum() for name in w)
    relevance = np.exp(log_tilt_by_hand(network, 0.9) + w["standard_relevance"])
    weights = w | {
        "input_weights": np.exp(-0.3) * relevance[:, None] * 0.5 / 3**0.5 * w["standard_input_weights"],
        "output_weights": np.exp(-0.3) * 5 / 2**0.5 * w["standard_output_weights"],
    }
    expected += np.log(probabilities_by_hand(network, weights)[np.arange(90), network.y]).sum()
    if response == "ordered":
        w["cutpoints_ordered__"] = np.array([-0.5, np.log(np.diff(w.pop("cutpoints"))[0])])
    assert model.compile_logp(jacobian=False, mode="FAST_COMPILE")(w) == pytest.approx(expected)


class TestXor:
    def test_the_linear_models_cannot_learn_it(self):
        for model in (models.SBGG, models.BLR, models.Horseshoe):
            fit = model(transform="none", precision="prediction", random_state=0).fit(*xor(200, 0))
            assert fit.score(*xor(1000, 1)) < 0.6

    def test_evidence_learns_it(self):
        fit = quick(chains=4).fit(*xor(200, 0))
        assert fit.score(*xor(1000, 1)) > 0.85
        assert set(fit.genes_["gene"][:2]) == {"g0", "g1"}

    def test_nuts_learns_it_and_trusts_a_ranking_that_is_right(self):
        prior, (X, y), (new_X, new_y) = ranking(0, 1), xor(150, 0), xor(1000, 1)
        X.columns = new_X.columns = prior.index
        fit = quick(inference="nuts", prior=prior, precision="prediction", effort=2).fit(X, y)
        assert fit.score(new_X, new_y) > 0.85
        genes = fit.genes_
        assert set(genes.loc[genes["supported"], "gene"]) == {"TP53", "MYC"}
        assert (genes["mean"].abs() < genes["abs_mean"] / 3)[:2].all()  # no one sign
        assert np.mean(fit.stacked("trust") > 0.5) > 0.8


class TestGradientMethods:
    def test_defaults_converge_on_golub(self, golub_fit):
        diagnostics = golub_fit.diagnostics_
        assert (diagnostics["method"], diagnostics["converged"]) == ("nuts", True)
        judged = {"predictions", "log-likelihood", "relevance", "log_total", "trust"}
        assert set(diagnostics["variables"]) == judged
        assert diagnostics["hyperpriors"]["trust"] == {"mean": 0.5, "sd": 1.0}
        assert golub_fit.idata_["posterior"]["input_weights"].shape == (4, 500, 20, 4)

    def test_chains_may_disagree_on_weights_but_not_on_predictions(self, golub_fit):
        def converged(**changed):
            posterior = Posterior(draws | changed, golub_fit.posterior_.log_likelihood)
            golub_fit._judge(posterior)
            return posterior.diagnostics["converged"]

        draws, first_chain = golub_fit.posterior_.draws, np.array([3, 0, 0, 0])[:, None, None]
        assert converged(output_weights=draws["output_weights"] + first_chain)
        assert not converged(eta=draws["eta"] + first_chain)

    def test_prior_relevance_rises_with_the_literature(self, golub_fit):
        genes = golub_fit.genes_
        assert np.corrcoef(np.log(genes["relevance_prior"]), genes["literature_z"])[0, 1] > 0.999
        assert ((genes["lower"] < genes["relevance"]) & (genes["relevance"] < genes["upper"])).all()
        assert (genes["r_hat"] < 1.05).all()

    @pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
    @pytest.mark.parametrize("method", ["nuts", "advi"])
    def test_folds_in_threads_compile_nothing_and_match_folds_in_turn(
        self, golub, golub_fit, method, monkeypatch
    ):
        monkeypatch.setattr(Density, "of", None)

        def fold(size, jobs=1):
            model = BNN(
                prior="cancer", inference=method, precision="prediction", n_jobs=jobs, random_state=size
            )
            return model.fit(golub.X[:size], golub.y[:size]).predict_proba(golub.X)

        with ThreadPoolExecutor(3) as pool:
            together = list(pool.map(fold, (50, 60, 72)))
        np.testing.assert_array_equal(together, [fold(size, jobs=2) for size in (50, 60, 72)])
        assert np.abs(together[-1] - golub_fit.predict_proba(golub.X)).mean() < 0.03

    def test_a_swapped_fold_has_its_own_data_and_prior(self, golub_fit):
        old, rng = golub_fit._network(golub_fit.training_), np.random.default_rng(0)
        rankings = (Ranking("trust", rng.normal(size=20), Normal(-1.0, 0.3)),)
        new = Network(old.X[:31], old.covariates[:31], 1 - old.y[:31], 2, 4, rng.normal(size=20), rankings)
        coords = golub_fit.coords() | {"specimen": list(range(31))}
        density, model = bnn_pymc.network_density(new, coords), bnn_pymc.network_model(new, coords)
        point, names = density.start(rng), {variable.name for variable in model.value_vars}
        places = zip(*density.compiled.shape_info, strict=True)
        values = {name: point[place].reshape(shape) for name, place, shape in places if name in names}
        assert density(point)[0] == pytest.approx(model.compile_logp(mode="FAST_COMPILE")(values))


def test_saved_models_predict_identically_without_heavy_libraries(golub, golub_fit, tmp_path):
    X = golub.X.assign(age=np.linspace(20, 70, 72))
    stages = np.array(["I", "II", "III"])[np.arange(72) % 2 * (golub.y == "ALL") + (golub.y == "ALL")]
    fits = [
        golub_fit,
        quick(covariates=["age"], transform="auto").fit(X, stages),
        quick(covariates=["age"], transform="auto", order=["III", "II", "I"], link="probit").fit(X, stages),
    ]
    X.to_pickle(tmp_path / "X.pickle")
    for index, fit in enumerate(fits):
        fit.save(tmp_path / f"{index}.nc")
    script = """
import sys, models, numpy, pandas
X = pandas.read_pickle(f"{sys.argv[1]}/X.pickle")
for index in range(3):
    fit = models.load(f"{sys.argv[1]}/{index}.nc")
    numpy.savez(f"{sys.argv[1]}/{index}", fit.predict_proba(X), fit.predict_interval(X), fit.contributions(X))
assert not {"pymc", "pytensor", "arviz", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    for index, fit in enumerate(fits):
        expected = fit.predict_proba(X), fit.predict_interval(X), fit.contributions(X)
        with np.load(tmp_path / f"{index}.npz") as loaded:
            for found, wanted in zip(loaded.values(), expected, strict=True):
                np.testing.assert_array_equal(found, wanted)


def test_contributions_add_up_to_the_change_in_log_odds():
    X = noise(100, 4, 0)
    fit = quick().fit(X, X.g0 + X.g1**2 + np.random.default_rng(1).logistic(size=100) > 1)
    mode, genes = fit._mode(), np.vstack([fit.design(X).genes, np.zeros(4)])
    eta = predictor(mode, genes, np.empty((101, 0)))[0, 0]
    assert fit.contributions(X)[:, 1].sum(axis=1) == pytest.approx(eta[:-1] - eta[-1], abs=0.01)


def test_the_best_of_many_null_genes_is_not_supported_and_the_panel_is_empty():
    X, y = noise(60, 3000, 0), np.arange(60) % 3 == 0
    fit = quick(panel=5).fit(X, y)
    assert fit.genes_["bayes_factor"].max() > 3
    assert not fit.genes_["supported"].any()
    assert fit.diagnostics_["converged"]
    assert fit.predict_proba(X)[:, 1] == pytest.approx(1 / 3, abs=0.05)


def test_a_panel_keeps_the_genes_that_matter_and_a_covariate_its_effect():
    X = noise(300, 12, 0).rename(columns={"g11": "age"})
    y = 3 * X.g0 - 3 * X.g1 + 2 * X.age + np.random.default_rng(1).logistic(size=300) > 0
    fit = quick(panel=2, covariates=["age"]).fit(X, y)
    assert fit.inputs_.genes.tolist() == ["g0", "g1"]
    assert np.sign(fit.genes_.set_index("gene").loc[["g0", "g1"], "mean"]).tolist() == [1, -1]
    assert np.quantile(fit.stacked("gamma"), 0.01) > 0


def test_many_classes_have_a_row_for_each_gene_and_class():
    X = noise(150, 5, 0)
    genes = quick().fit(X, X[["g0", "g1", "g2"]].idxmax(axis=1)).genes_
    means = genes.pivot(index="gene", columns="class", values="mean")
    assert means.idxmax().to_dict() == {"g0": "g0", "g1": "g1", "g2": "g2"}
    assert means.sum(axis=1).abs().max() < 1e-9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden": 0}, "hidden must be a whole number"),
        ({"hidden": None}, "hidden must be a whole number"),
        ({"inference": "sweep"}, "choose from nuts, advi, evidence"),
        ({"error": "absolute"}, "choose from cross-entropy, squared"),
        ({"error": "squared", "inference": "nuts"}, "needs inference='evidence'"),
        ({"hidden": 300, "inference": "nuts"}, "6,000 weights"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(*xor(40, 0))


@parametrize_with_checks([quick(draws=50)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
