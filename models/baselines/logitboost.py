"""LogitBoost (Friedman, Hastie and Tibshirani 2000), as Dettling and Buehlmann (2003) use it on genes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from models.arrays import Flags, Floats, Integers
from models.baselines.base import Baseline
from models.baselines.learners import LineFitter, StumpFitter
from models.errors import InputError, check_choice
from models.features.selection import RankScore
from models.folds import inner_folds

_FITTERS: dict[str, Any] = {"stump": StumpFitter, "line": LineFitter}
_SMALLEST_WEIGHT = 1e-24
_LARGEST_DIRECT_RESPONSE = 4.0  # Friedman et al.'s bound; without it the joint update can diverge.

type _Learner = Callable[[Floats], Floats]


def _working(members: Flags, p: Floats, not_p: Floats, bound: float) -> tuple[Floats, Floats]:
    """The weights ``p (1 - p)`` and the response ``(y - p) / weight``."""
    weights = np.maximum(p * not_p, _SMALLEST_WEIGHT)
    return weights, (np.where(members, not_p, -p) / weights).clip(-bound, bound)


def _boost_one_class(X: Floats, members: Flags, fitter: Any, rounds: int) -> list[_Learner]:
    """The log odds, which are twice the paper's F, are the sum of the learners."""
    log_odds, learners = np.zeros(len(X)), []
    for _ in range(rounds):
        learners.append(
            fitter(*_working(members, expit(log_odds), expit(-log_odds), fitter.largest_response))
        )
        log_odds += learners[-1](X)
    return learners


def _boost_jointly(X: Floats, codes: Integers, fitter: Any, rounds: int) -> list[list[_Learner]]:
    classes = codes.max() + 1
    bound = min(fitter.largest_response, _LARGEST_DIRECT_RESPONSE)
    scores = np.zeros((classes, len(X)))
    learners: list[list[_Learner]] = [[] for _ in range(classes)]
    for _ in range(rounds):
        for code, log_p in enumerate(log_softmax(scores, axis=0)):
            learners[code].append(fitter(*_working(codes == code, np.exp(log_p), -np.expm1(log_p), bound)))
            scores[code] += (classes - 1) / classes * learners[code][-1](X)
    return learners


class LogitBoost(Baseline):
    """Additive logistic regression by Newton steps, one gene in each round.

    Parameters
    ----------
    n_rounds : int, default=100
    stopping : None, "loo" or int, default=None
        Keep every round; or stop at the best held-out log-likelihood under leave-one-out, or this many folds.
    multiclass : "one-against-all" or "direct", default="one-against-all"
        A separate model for each class, with the probabilities divided by their sum; or one joint model.
    learner : "stump" or "line", default="stump"
    n_genes : int, optional
        Give each class's model only its best genes by the rank score.
    random_state : int, default=0
        Shuffles the folds for stopping.

    Attributes
    ----------
    n_rounds_ : int
        The rounds that predictions use.
    """

    def __init__(
        self,
        n_rounds: int = 100,
        stopping: str | int | None = None,
        multiclass: str = "one-against-all",
        learner: str = "stump",
        n_genes: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_rounds = n_rounds
        self.stopping = stopping
        self.multiclass = multiclass
        self.learner = learner
        self.n_genes = n_genes
        self.random_state = random_state

    def _fit(self, X: Floats, codes: Integers, groups: Any) -> None:
        check_choice("multi-class method", self.multiclass, ["one-against-all", "direct"])
        check_choice("learner", self.learner, _FITTERS)
        if self.n_rounds < 1:
            raise InputError(f"LogitBoost needs at least 1 round, not {self.n_rounds}")
        self.n_rounds_ = self.n_rounds if self.stopping is None else self._best_round(X, codes, groups)
        self.models_ = self._boost(X, codes, self.n_rounds_)

    def _best_round(self, X: Floats, codes: Integers, groups: Any) -> int:
        cv = len(X) if self.stopping == "loo" else self.stopping
        if not isinstance(cv, int) or cv < 2:
            raise InputError(f"stopping must be None, 'loo' or 2 or more folds, not {self.stopping!r}")
        log_likelihood = np.zeros(self.n_rounds)
        for train, test in inner_folds(codes, groups, cv=cv, seed=self.random_state):
            log_p = self._log_probabilities(self._boost(X[train], codes[train], self.n_rounds), X[test])
            log_likelihood += log_p[:, np.arange(len(test)), codes[test]].sum(axis=1)
        return int(log_likelihood.argmax()) + 1

    def _boost(self, X: Floats, codes: Integers, rounds: int) -> list[tuple[Any, list[_Learner]]]:
        """For each class (only the second of two), the genes it sees and its learners."""

        def best_genes(target: Any) -> Any:
            return RankScore().fit(X, target).top(self.n_genes) if self.n_genes else slice(None)

        make_fitter, classes = _FITTERS[self.learner], codes.max() + 1
        if classes > 2 and self.multiclass == "direct":
            genes = best_genes(codes)
            joint = _boost_jointly(X[:, genes], codes, make_fitter(X[:, genes]), rounds)
            return [(genes, learners) for learners in joint]
        models = []
        for code in range(classes) if classes > 2 else [1]:
            genes = best_genes(codes == code)
            seen = X[:, genes]
            models.append((genes, _boost_one_class(seen, codes == code, make_fitter(seen), rounds)))
        return models

    def _log_probabilities(self, models: list[tuple[Any, list[_Learner]]], X: Floats) -> Floats:
        """Rounds x samples x classes."""
        seen = [(X[:, genes], learners) for genes, learners in models]
        scores = np.stack([[learner(x) for learner in learners] for x, learners in seen], axis=-1).cumsum(
            axis=0
        )
        if len(models) == 1:
            return np.asarray(log_expit(scores * [-1, 1]))
        joint = scores * (1 - 1 / len(models)) if self.multiclass == "direct" else log_expit(scores)
        return np.asarray(log_softmax(joint, axis=-1))

    def _probabilities(self, X: Floats) -> Floats:
        return np.asarray(np.exp(self._log_probabilities(self.models_, X)[-1]))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """The probabilities after each round."""
        checked = self._checked(X)
        yield from np.exp(self._log_probabilities(self.models_, checked))
