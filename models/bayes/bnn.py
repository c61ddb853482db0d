"""The Bayesian neural network (Zheng, George and Narasimhan 2003), with a relevance for each gene.

y ~ Bernoulli(sigmoid(intercept + tanh(hidden_bias + X W) v))
W_jk ~ Normal(0, total * relevance_j * 0.5 / sqrt(genes)), v_k ~ Normal(0, total * 5 / sqrt(hidden))
log relevance_j ~ Normal(log tilt_j, 1), tilt_j = sqrt(genes * softmax(2 * trust * z)_j)
log total ~ Normal(0, 0.5), trust ~ Normal(0.5, 1), hidden_bias_k ~ Normal(0, 1)

z is the normal score of a gene's rank in the literature. The PyMC model is in `models.bayes.bnn_pymc`.
"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.bayes.base import BayesianClassifier, Training
from models.bayes.inputs import Design
from models.bayes.settings import check_number, parameters
from models.errors import InputError, check_choice
from models.inference.evidence import ALPHA_LIMITS, BETA_LIMIT, ERRORS, best_search
from models.inference.network import LOG_TOTAL, Network, Weights, predictor, slopes
from models.inference.posterior import Posterior
from models.inference.regression import Normal, Ranking, trust_variable
from models.inference.responses import class_probabilities

MOST_SAMPLED_WEIGHTS, MOST_WEIGHTS = 5_000, 100_000
_WEIGHTS = ("input_weights", "output_weights", "hidden_bias", "gamma", "intercept", "cutpoints")
_THINNING = (2, 8, 32)  # a run that has not converged is repeated, four times as long
_PATH_DRAWS, _PATH_NODES = 100, 12


@parameters
class BNN(BayesianClassifier):
    """A Bayesian neural network with one hidden layer, for genes that act together.

    Takes the parameters of `models.bayes.settings.Settings`, and these.

    Parameters
    ----------
    genes : int, "all" or list of str, default=20
    hidden : int, default=4
        The number of tanh units.
    inference : {"auto", "nuts", "advi", "evidence"}
        "auto" is NUTS. "evidence" is MacKay's framework; the best of ``chains`` starts (2) is kept.
    error : {"cross-entropy", "squared"}
        The evidence framework's error function. Only squared error has a noise precision, beta.

    Examples
    --------
    >>> data = models.load_dataset("golub")
    >>> fit = models.BNN(prior="cancer", random_state=0).fit(data.X, data.y)
    >>> fit.genes_[["symbol", "relevance", "relevance_prior"]].head()
    """

    title: ClassVar[str] = "BNN"
    methods: ClassVar[tuple[str, ...]] = ("nuts", "advi", "evidence")

    genes: str | int | Sequence[str] = 20
    hidden: int = 4
    error: str = "cross-entropy"

    def check_settings(self) -> None:
        super().check_settings()
        check_number("hidden", self.hidden or 0, whole=True)
        check_choice("error", self.error, ERRORS)
        if self.error == "squared" and self.method != "evidence":
            raise InputError("squared error is no likelihood for labels; it needs inference='evidence'")

    def _network(self, training: Training) -> Network:
        design, literature = training.design, training.literature
        offset, rankings = np.zeros(design.genes.shape[1]), []
        if literature is not None and literature.scale is not None:
            offset += np.log(literature.scale)
        elif literature is not None and offset.size:
            for index, (mean, sd) in enumerate(literature.trust):
                if sd == 0:
                    offset += mean * literature.z[:, index]
                else:
                    name = trust_variable(index)
                    rankings.append(Ranking(name, literature.z[:, index].astype(float), Normal(mean, sd)))
        data = design.genes.astype(float), design.covariates.astype(float), training.y, len(self.classes_)
        return Network(*data, self.hidden, offset, tuple(rankings), self.response_, self.link)

    def _sample(self, training: Training, rng: np.random.Generator) -> Posterior:
        network = self._network(training)
        limit = MOST_WEIGHTS if self.method == "evidence" else MOST_SAMPLED_WEIGHTS
        if (size := network.X.shape[1] * self.hidden) > limit:
            raise InputError(
                f"{network.X.shape[1]:,} genes and {self.hidden} hidden units make {size:,} weights, and "
                f"{self.method} takes at most {limit:,}; select fewer genes, such as 20"
            )
        long = self._needs_gene_table
        if self.method == "evidence":
            posterior = self._by_evidence(network, self.draws or (1000 if long else 400 * self.effort), rng)
        else:
            posterior = self._by_gradient(network, self.draws or (500 if long else 100), rng)
        priors = {ranking.variable: ranking.trust for ranking in network.rankings}
        priors |= {"log_total": LOG_TOTAL} if "log_total" in posterior.draws else {}
        posterior.diagnostics["hyperpriors"] = {name: asdict(prior) for name, prior in priors.items()}
        # A gene's mean absolute slope tells prediction which absent genes matter.
        self.arrays_["sensitivity"] = np.abs(self._mean_slopes(posterior, network.X[:200])).mean(axis=(0, 1))
        self._add_notes(training, posterior.diagnostics)
        return posterior

    def _by_evidence(self, network: Network, count: int, rng: np.random.Generator) -> Posterior:
        best = best_search(network, self.error, self.chains or 2, rng)
        self.arrays_ |= {f"mode_{name}": values[0] for name, values in best.mode.items()}
        draws = {name: values[None] for name, values in best.draws(count, rng).items()}
        return Posterior(draws, self._log_likelihood(network, draws), best.diagnostics())

    def _by_gradient(self, network: Network, draws: int, rng: np.random.Generator) -> Posterior:
        from models.bayes.bnn_pymc import network_density
        from models.inference.gradient import advi, nuts

        full, density = self.precision == "full", network_density(network, self.coords())
        chains, log_likelihood = self.chains or (4 if full else 2), partial(self._log_likelihood, network)
        if self.method == "advi":
            return advi(
                density, log_likelihood, draws=max(chains * draws, 1000), rng=rng, progress=self.progress
            )
        longest = max(1, self.max_sweeps // draws)
        # Too few draws could never pass the rule, however far apart they were.
        thinning = _THINNING if chains * draws >= 1000 else _THINNING[:1]
        return nuts(
            density,
            log_likelihood,
            chains=chains,
            draws=draws,
            rng=rng,
            jobs=self._jobs,
            progress=self.progress,
            judged=full,
            tune=(500 if full else 150) * self.effort,
            thinning=tuple(
                sorted({min(thin * self.effort, longest) for thin in (thinning if full else [1])})
            ),
            judge=self._judge,
        )

    def _log_likelihood(self, network: Network, draws: Weights) -> Floats:
        """(chain, draw). Adds the training samples' ``eta`` to the draws."""
        eta = predictor(_weights(draws), network.X, network.covariates, self._mode())
        eta = eta if self.response_ == "softmax" else eta[:, 0]
        draws["eta"] = eta.reshape(*draws["hidden_bias"].shape[:2], *eta.shape[1:])
        return np.asarray(self.pointwise_log_likelihood(draws, network.y).sum(axis=-1))

    def _judge(self, posterior: Posterior) -> float:
        """Swapping or negating hidden units changes the weights and nothing else, so all else is judged."""
        draws = posterior.draws
        eta = draws["eta"] if self.response_ == "softmax" else draws["eta"][..., None, :]
        identified = {"predictions": class_probabilities(eta, self.link, draws.get("cutpoints"))}
        identified |= {
            name: draws[name] for name in draws if name not in (*_WEIGHTS, "eta") and draws[name].size
        }
        return Posterior(identified, posterior.log_likelihood, posterior.diagnostics).judge()

    def _add_notes(self, training: Training, diagnostics: dict[str, Any]) -> None:
        literature = training.literature
        notes = {
            "The network's genes were chosen by these same labels, which overstates p_active and the Bayes "
            "factors; a gene counts as supported only if its own F test also survives that search.": (
                self._candidates > training.design.genes.shape[1]
            ),
            "The network uses the prior's ranking but not its directions: a gene has no one sign in it.": (
                literature is not None and not (literature.mean is None and literature.p_up is None)
            ),
            "Alpha rose to its limit: the evidence finds no signal, and the intervals leave the genes out.": (
                diagnostics.get("alpha") == ALPHA_LIMITS[1]
            ),
            "The evidence framework overstates how far the data move the trust; use NUTS to judge it.": (
                self.method == "evidence" and bool(diagnostics["hyperpriors"])
            ),
            "Beta rose to its limit: the network fits the training labels almost exactly.": (
                diagnostics.get("beta") == BETA_LIMIT
            ),
        }
        self.notes_ += [note for note, applies in notes.items() if applies and note not in self.notes_]

    @property
    def _candidates(self) -> int:
        """How many genes a selector searched by their labels."""
        return len(self.inputs_.preprocessor.genes_) if isinstance(self.genes, Integral) else 0

    def _mode(self) -> Weights:
        """The weights about which an evidence fit is linearised, as one draw; else empty."""
        return {
            name: self.arrays_[f"mode_{name}"][None] for name in _WEIGHTS if f"mode_{name}" in self.arrays_
        }

    def _class_probabilities(self, design: Design) -> Floats:
        weights = _weights(self.posterior_.draws)
        eta = predictor(weights, design.genes, design.covariates, self._mode())
        return class_probabilities(eta, self.link, weights.get("cutpoints"))

    def _gene_table(self, training: Training) -> pd.DataFrame:
        from models.bayes.bnn_table import gene_table

        fitted = _weights(self.posterior_.draws), self._mode(), self.posterior_
        return gene_table(self._network(training), *fitted, self.class_names_, self._candidates)

    def _pymc_model(self, training: Training) -> Any:
        from models.bayes.bnn_pymc import network_model

        if self.error == "squared":
            raise AttributeError("a network fitted by squared error has no PyMC model")
        return network_model(self._network(training), self.coords())

    def _dims(self) -> dict[str, tuple[str, ...]]:
        rows = ("class",) if self.response_ == "softmax" else ()
        shapes = ("gene", "unit"), (*rows, "unit"), ("unit",), (*rows, "covariate"), rows, ("cut",)
        dims = dict(zip(_WEIGHTS, shapes, strict=True))
        dims |= {f"mode_{name}": shape for name, shape in dims.items()}
        return dims | {"relevance": ("gene",), "sensitivity": ("gene",), "eta": (*rows, "specimen")}

    def _mean_slopes(self, posterior: Posterior, genes: Floats) -> Floats:
        """(row, sample, gene), over some of the draws."""
        if mode := self._mode():
            return np.asarray(slopes(mode, genes)[0])
        weights = _weights(posterior.draws)
        count = len(weights["hidden_bias"])
        used = range(0, count, max(1, count // _PATH_DRAWS))
        each = (slopes({name: values[[draw]] for name, values in weights.items()}, genes)[0] for draw in used)
        return np.asarray(sum(each) / len(used))

    def _gene_sizes(self) -> Floats:
        return self.arrays_["sensitivity"]

    def contributions(self, X: Any) -> Floats:
        """Integrated gradients, along the straight line from the average training sample."""
        genes = self.design(X, check=False).genes
        nodes, shares = np.polynomial.legendre.leggauss(_PATH_NODES)
        path = (self._mean_slopes(self.posterior_, genes * (node + 1) / 2) for node in nodes)
        moves = genes * sum(share / 2 * slope for share, slope in zip(shares, path, strict=True))
        if len(moves) == 1:
            moves = np.linspace(-1, 1, len(self.classes_))[:, None, None] * moves
        return np.asarray(moves[np.argsort(self.class_order_)].transpose(1, 0, 2))


def _weights(draws: Weights) -> Weights:
    """With the chains end to end."""
    return {name: np.concatenate(draws[name]) for name in _WEIGHTS if name in draws}
