"""What the Bayesian classifiers share: the scikit-learn contract around a posterior."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from models.arrays import Flags, Floats, Integers
from models.bayes.fingerprints import fingerprints
from models.bayes.inputs import Design, Inputs, split_covariates
from models.bayes.labels import model_order
from models.bayes.prediction import Predictor, has_gene_names
from models.bayes.recalibration import Recalibration, has_look_alike
from models.bayes.settings import parameters
from models.datasets import carried_symbols
from models.errors import InputError, check_choice, examples
from models.inference.posterior import Posterior
from models.inference.responses import class_probabilities

if TYPE_CHECKING:
    from models.literature import GenePrior


@dataclass(frozen=True)
class Training:
    """What a model is fitted to. It is not saved with the model."""

    design: Design
    y: Integers  # positions in the model's class order
    literature: "GenePrior | None"
    is_whole_profile: bool  # no gene was chosen by its labels, or by name


@parameters
class BayesianClassifier(Predictor):
    """A model supplies the methods that raise here and in `Predictor`; this class does the rest.

    Attributes
    ----------
    classes_, class_order_ : ndarray
        The labels in sorted order, as in ``predict_proba``; and their positions in the model's own order.
    response_ : {"binary", "softmax", "ordered"}
    name_ : str
        The model's name in reports.
    genes_ : DataFrame
        The gene table, strongest first.
    idata_ : DataTree
        The posterior, for ArviZ.
    model_ : pymc.Model
    diagnostics_ : dict
    recalibration_ : Recalibration or None
        How the posterior's probabilities are made bolder or more cautious.
    notes_ : list of str
        What preprocessing and the prior did, as sentences.
    """

    title: ClassVar[str]
    methods: ClassVar[tuple[str, ...]]  # of inference; the first is the default

    # What a model defines.

    def _sample(self, training: Training, rng: np.random.Generator) -> Posterior:
        """Infer the posterior. Whatever else prediction needs goes into ``arrays_``."""
        raise NotImplementedError

    def _gene_table(self, training: Training) -> pd.DataFrame:
        """The model's columns of the gene table, strongest first, indexed by position among its genes."""
        raise NotImplementedError

    def _pymc_model(self, training: Training) -> Any:
        raise NotImplementedError

    def _dims(self) -> dict[str, tuple[str, ...]]:
        """The dimensions of posterior variables, after chain and draw, and of ``arrays_``."""
        raise NotImplementedError

    def _calibrates(self, training: Training) -> bool:
        return False

    def _training_probabilities(self, draws: dict[str, Floats]) -> Floats:
        """(chain, draw, class, sample), from the posterior's ``eta``."""
        eta = draws["eta"] if self.response_ == "softmax" else draws["eta"][..., None, :]
        return class_probabilities(eta, self.link, draws.get("cutpoints"))

    def pointwise_log_likelihood(self, draws: dict[str, Floats], y: Integers) -> Floats:
        """(chain, draw, sample) for the training samples."""
        own = self._training_probabilities(draws)[..., y, np.arange(len(y))]
        return np.log(np.maximum(own, np.finfo(own.dtype).tiny))

    # Fitting.

    @property
    def method(self) -> str:
        return self.methods[0] if self.inference == "auto" else self.inference

    def check_settings(self) -> None:
        super().check_settings()
        check_choice(f"inference for {self.title}", self.method, self.methods)

    def check_classes(self, classes: Any) -> tuple[str, list[int]]:
        """The response and class order for these sorted labels; refuses settings that do not suit them."""
        response, order = model_order(classes, self.positive, self.order)
        if response == "softmax" and self.link != "logit":
            raise InputError("the probit link needs two classes or an order; unordered classes use a softmax")
        if response != "binary" and self.threshold is not None:
            raise InputError(f"a threshold applies to two classes, but there are {len(classes)}")
        return response, order

    def literature_for(self, expression: pd.DataFrame) -> "GenePrior | None":
        """The prior's values for all the columns of ``expression``, if the model uses the literature."""
        if self.prior is None:
            return None
        from models.literature import load_prior

        return load_prior(self.prior).for_genes(expression.columns, **self._naming(expression))

    def without_literature(self, literature: "GenePrior") -> Self:
        """An unfitted copy that lacks what ``literature_for`` found, and is otherwise the same model."""
        plain: Self = clone(self).set_params(prior=None)
        return plain

    def _naming(self, expression: pd.DataFrame) -> dict[str, Any]:
        return {"symbols": carried_symbols(expression), "gene_map": self.gene_map, "id_type": self.id_type}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Preprocess, select and sample.

        Parameters
        ----------
        X : DataFrame, array, DataArray or AnnData of shape (n_samples, n_genes)
            Raw or logged values. Column names let the literature prior apply.
        y : array of shape (n_samples,)
            A Series that has the same sample names as ``X`` is matched by name.
        groups : array of shape (n_samples,), optional
            Each sample's patient, say, matched like ``y``. Samples that share one do not calibrate.
        """
        self.check_settings()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.by_name_ = has_gene_names(X)
        table = X if self.by_name_ else self._validated(X, reset=True)
        expression, columns = split_covariates(table, self.covariates)
        codes = self._encode_labels(X, y, expression)
        related = _shares_a_group(_in_order_of(X, expression, groups, "groups"), len(codes))
        self.n_features_in_ = expression.shape[1] + len(columns)
        self.samples_, self._training_genes_ = expression.index.astype(str), expression.iloc[:0]

        literature = self.literature_for(expression)
        self.name_ = self._name(literature)
        self.inputs_, design = Inputs.fit(expression, columns, self.get_params()["transform"])
        self.fingerprints_ = fingerprints(design.genes)
        self.notes_ = self.inputs_.preprocessor.notes_ + [
            covariate.note for covariate in self.inputs_.covariates
        ]
        self.notes_ += [] if literature is None else [literature.coverage]
        self.rankings_ = [] if literature is None else list(literature.rankings)
        whole = isinstance(self.genes, str) and self.genes == "all"
        if not whole:
            self.inputs_, design = self.inputs_.narrowed(
                design, self.inputs_.selection(design, codes, self.genes, self.select)
            )
        rng = np.random.default_rng(self.random_state)

        def infer(design: Design, whole: bool) -> None:
            own = None if literature is None else literature.take(self.inputs_.positions)
            self.arrays_: dict[str, Floats] = {}
            self.training_ = Training(design, codes, own, whole)
            self.posterior_ = self._sample(self.training_, rng)

        infer(design, whole)
        # A panel's few genes were chosen by the labels, so their refit says nothing about a ranking.
        self.trust_draws_ = {
            name: draws.ravel() for name, draws in self.posterior_.draws.items() if name.startswith("trust")
        }
        if self.panel is not None:
            self.screening_ = self.diagnostics_
            self.inputs_, design = self.inputs_.narrowed(design, self._choose_panel(self.panel))
            infer(design, False)
        self.recalibration_ = self._recalibrate(related) if self._calibrates(self.training_) else None
        if self.diagnostics_["converged"] is False:
            problems = "; ".join(self.diagnostics_["problems"])
            warnings.warn(f"{self.name_} did not converge: {problems}", ConvergenceWarning, stacklevel=2)
        return self

    def _recalibrate(self, related: Flags) -> Recalibration | None:
        judges = ~(related | has_look_alike(self.training_.design.genes))
        if not judges.any():
            self.notes_.append(
                "The probabilities are not calibrated: every sample has a relative or a replicate."
            )
            return None
        draws = np.concatenate(self._training_probabilities(self.posterior_.draws))
        by_class = draws[:, np.argsort(self.class_order_)].transpose(0, 2, 1)
        found = Recalibration.learn(by_class, self.class_order_[self.training_.y], judges)
        self.notes_.append(
            f"The probabilities are calibrated on {judges.sum():,} training samples, each left out in turn: "
            f"a sample's evidence, in log odds, counts {found.slope:.2f} times."
        )
        return found

    @property
    def _needs_gene_table(self) -> bool:
        """Whether this run must be long enough to rank genes, which takes more than predicting does."""
        return self.precision == "full" or (self.panel is not None and "screening_" not in vars(self))

    def _name(self, literature: "GenePrior | None") -> str:
        return self.title

    def _encode_labels(self, X: Any, y: Any, expression: pd.DataFrame) -> Integers:
        if y is None:
            raise InputError(f"{self.title} requires y to be passed, but the target y is None")
        y = column_or_1d(_in_order_of(X, expression, y, "y"), warn=True)
        if len(y) != len(expression) or not len(y):
            raise InputError(f"there are {len(expression)} samples (rows of X) but {len(y)} labels")
        if pd.isna(y).any():
            raise InputError(
                f"labels are missing (NaN) for the samples {examples(expression.index[pd.isna(y)])}"
            )
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.response_, order = self.check_classes(self.classes_)
        self.class_order_ = np.array(order)
        return np.asarray(np.argsort(order)[codes])

    def _choose_panel(self, size: int) -> Integers:
        """The gene table stays that of all the candidates: a refit on the winners would flatter them."""
        table = self.genes_
        panel = table.loc[table["supported"], "gene"].unique()[:size]
        table["in_panel"] = table["gene"].isin(panel)
        self.notes_.append(
            f"The panel has {len(panel)} of at most {size} genes: only those that the data support enter it."
        )
        return np.flatnonzero(self.inputs_.genes.isin(panel))

    # What was learned.

    @property
    def diagnostics_(self) -> dict[str, Any]:
        own = self.posterior_.diagnostics
        earlier = [
            f"before the panel was chosen, {problem}"
            for problem in vars(self).get("screening_", {}).get("problems", [])
        ]
        return own | {"converged": False, "problems": earlier + own["problems"]} if earlier else own

    @property
    def positive_(self) -> Any:
        """The positive class of a two-class model, else None."""
        return self.classes_[self.class_order_[1]] if self.response_ == "binary" else None

    @property
    def class_names_(self) -> list[str]:
        """The labels as text, in the model's order."""
        return [str(label) for label in self.classes_[self.class_order_]]

    @cached_property
    def genes_(self) -> pd.DataFrame:
        from models.literature import gene_symbols

        table, empty = self._gene_table(self.training_), self._training_genes_
        symbols = np.array(gene_symbols(empty.columns, **self._naming(empty)), dtype=object)
        table.insert(0, "gene", self.inputs_.genes[table.index])
        table.insert(1, "symbol", symbols[self.inputs_.positions[table.index]].astype(str))
        if (literature := self.training_.literature) is not None:
            for index, ranking in enumerate(literature.rankings):
                suffix = f"_{ranking}" if index else ""
                table[f"literature_score{suffix}"] = literature.score[table.index, index]
                table[f"literature_z{suffix}"] = literature.z[table.index, index]
        return table.reset_index(drop=True)

    @cached_property
    def idata_(self) -> Any:
        from models.bayes.storage import to_tree

        check_is_fitted(self)
        return to_tree(self)

    @cached_property
    def model_(self) -> Any:
        if not hasattr(self, "training_"):
            raise AttributeError(
                "model_ needs the training data, which a saved model does not hold; fit again"
            )
        return self._pymc_model(self.training_)

    def coords(self) -> dict[str, list[str]]:
        return {
            "gene": self.inputs_.genes.tolist(),
            "class": self.class_names_,
            "covariate": self.inputs_.covariate_columns,
            "specimen": self.samples_.tolist(),  # ArviZ keeps the name "sample" for draws
        }

    def stacked(self, name: str) -> Floats:
        """A variable's draws with the chains end to end."""
        draws = self.posterior_.draws[name]
        return draws.reshape(draws.shape[0] * draws.shape[1], *draws.shape[2:])

    def save(self, path: str | Path) -> None:
        """Write the model as NetCDF, which ArviZ and ``models.load`` both open."""
        from models.bayes.storage import save

        save(self, Path(path))

    def __sklearn_is_fitted__(self) -> bool:
        return "posterior_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from models.bayes.display import summary_html

        fitted = self.__sklearn_is_fitted__()
        return {"text/plain": repr(self)} | ({"text/html": summary_html(self)} if fitted else {})


def _in_order_of(X: Any, expression: pd.DataFrame, values: Any, name: str) -> Any:
    """A Series with the samples' names is put in their order; anything else goes by position."""
    names = X.index if isinstance(X, pd.DataFrame) else expression.index
    indexed = isinstance(values, pd.Series) and values.index.is_unique and len(values) == len(names)
    if indexed and names.is_unique and not values.index.equals(names) and names.isin(values.index).all():
        if not pd.api.types.is_numeric_dtype(names):
            return values.loc[names]
        if isinstance(X, pd.DataFrame):  # the numbers may be names, or stale positions
            raise InputError(
                f"X and {name} number their samples in different orders; pass {name}.loc[X.index] to match "
                f"them by number, or {name}.to_numpy() to match them by position"
            )
    return values


def _shares_a_group(groups: Any, n_samples: int) -> Flags:
    values = np.arange(n_samples) if groups is None else np.asarray(groups, dtype=object)
    if values.shape != (n_samples,):
        raise InputError(f"groups needs one value for each of the {n_samples} samples (rows of X)")
    return np.asarray(pd.Series(values).duplicated(keep=False) & pd.notna(values))
