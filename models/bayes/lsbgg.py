"""LSBGG (Madahian et al. 2015) and SBGG, its twin without the literature.

y ~ Bernoulli(sigmoid(intercept + X beta + spread * components @ background))
beta_j ~ GDP(shape, scale_j), cut off at |beta_j| = slab
scale_j = total * softmax(trust * z + variance_trust * v)_j
log total ~ Normal(0.5, 1), trust ~ Normal(0.5, 1), variance_trust ~ Normal(0.5, 0.5)
background_k ~ Normal(0, 1), log spread ~ Normal(1, 0.75)

z and v are the normal scores of a gene's rank in the literature and by variance. For a softmax on a
whole profile, the slab is halved.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from models.bayes.base import Training
from models.bayes.linear import LinearClassifier
from models.bayes.settings import check_number, parameters
from models.errors import InputError, check_choice
from models.features.components import principal_components
from models.inference.regression import Normal, Ranking, Regression, Shrinkage

if TYPE_CHECKING:
    from models.literature import GenePrior

LOG_TOTAL, VARIANCE_TRUST, LOG_SPREAD = Normal(0.5, 1.0), Normal(0.5, 0.5), Normal(1.0, 0.75)
SHAPE, SLAB, COMPONENTS = 1.0, 5.0, 50
DEFAULT_PRIOR = "cancer"
_PROFILE_GENES = 100  # fewer columns need not be measurements of one kind


@parameters
class LSBGG(LinearClassifier):
    """Sparse Bayesian classification, with the literature deciding which genes are shrunk least.

    Takes the parameters of `models.bayes.settings.Settings`, and these.

    Parameters
    ----------
    prior
        "default" is the bundled cancer ranking; where that does not apply, the fit is SBGG.
    shape : float, optional
        The GDP's shape; by default the prior file's, or 1.
    scale : float, optional
        A fixed scale for the average gene; by default the total scale is learned.
    slab : float, "auto" or None
        The bound on a coefficient; by default the prior file's, or 5, or 2.5 for a softmax with a learned
        scale on 100 genes or more, none chosen by label, and no panel. Without one, a posterior mean need
        not exist.
    background : bool or "auto"
        Whether many genes may act together, through their principal components. "auto" is yes for a
        learned scale on all the genes, if there are more genes than samples and no panel is asked for.
    variance_prior : bool or "auto"
        Whether genes that vary more may be shrunk less. "auto" is yes for a learned scale on 100 genes
        or more, none chosen by label.
    calibrate : bool
        Whether predictions are made bolder or more cautious, as leaving out each training sample suggests.
        It applies to an exact fit of a learned scale on 100 genes or more, none chosen by label or name.

    Examples
    --------
    >>> data = models.load_dataset("golub")
    >>> fit = models.LSBGG(random_state=0).fit(data.X, data.y)
    >>> fit.genes_.head()
    """

    title: ClassVar[str] = "LSBGG"

    prior: Any = "default"
    shape: float | None = None
    scale: float | None = None
    slab: float | str | None = "auto"
    background: bool | str = "auto"
    variance_prior: bool | str = "auto"
    calibrate: bool = True

    def _coefficients(self, prior: Shrinkage, mean: Any, scale: Any, dims: tuple[str, ...]) -> Any:
        from models.distributions.gdp import GDP

        return GDP("beta", alpha=prior.shape, scale=scale, bound=prior.slab, mu=mean, dims=dims)

    def _shrinkage(self, training: Training) -> Shrinkage:
        n_genes, literature = training.design.genes.shape[1], training.literature
        shape: Any = self.shape or (
            SHAPE if literature is None or literature.shape is None else literature.shape
        )
        # A softmax's log odds is the difference of two classes' coefficients, so each gets half the bound.
        # More genes then share an effect, which does not suit a search for a few that suffice.
        halved = self._wanted("auto", training, self.response_ == "softmax" and self.panel is None)
        usual_slab = getattr(literature, "slab", None) or (SLAB / 2 if halved else SLAB)
        slab = usual_slab if self.slab == "auto" else float(self.slab or np.inf)
        prior = Shrinkage(
            "gdp", np.full(n_genes, self.scale or 1 / max(n_genes, 1)), np.full(n_genes, shape), slab
        )
        if self._wanted(self.variance_prior, training):
            ranks = pd.Series(self._gene_sd()).rank().to_numpy()
            prior = replace(
                prior, rankings=(Ranking("variance_trust", ndtri(ranks / (n_genes + 1)), VARIANCE_TRUST),)
            )
        return prior if self.scale else replace(prior, log_total=LOG_TOTAL)

    def _regression(self, training: Training) -> Regression:
        regression = super()._regression(training)
        n_samples, n_genes = regression.X.shape
        if not self._wanted(self.background, training, n_genes > n_samples and self.panel is None):
            return regression
        # Halfway between standardised genes, which magnify noise, and raw ones, which a few would rule.
        weight = np.sqrt(self._gene_sd() / self._gene_sd().sum())
        scores, loadings = principal_components(regression.X * weight.astype(np.float32), COMPONENTS)
        # The later components are mostly noise, so the leading ones get more of the same total variance.
        variance = scores.var(axis=0)
        emphasis = variance**0.25 * np.sqrt(variance.sum() / np.sum(variance**1.5))
        self.arrays_["loadings"] = (loadings * weight[:, None] * emphasis).astype(np.float32)
        return replace(regression, components=scores * emphasis, log_spread=LOG_SPREAD)

    def _calibrates(self, training: Training) -> bool:
        return self.calibrate and self._wanted("auto", training, self.method != "advi")

    def _gene_sd(self) -> Any:
        return self.inputs_.preprocessor.kept("sd")[self.inputs_.chosen]

    def _wanted(self, setting: bool | str, training: Training, suitable: bool = True) -> bool:
        n_genes = training.design.genes.shape[1]
        if setting != "auto":
            return bool(setting) and n_genes > 0
        learned = self.scale is None and getattr(training.literature, "scale", None) is None
        return suitable and learned and training.is_whole_profile and n_genes >= _PROFILE_GENES

    def check_settings(self) -> None:
        super().check_settings()
        check_number("shape", self.shape)
        check_number("scale", self.scale)
        check_number("slab", None if self.slab == "auto" else self.slab)
        check_choice("background", self.background, ("auto", True, False))
        check_choice("variance_prior", self.variance_prior, ("auto", True, False))
        check_choice("calibrate", self.calibrate, (True, False))

    def literature_for(self, expression: pd.DataFrame) -> "GenePrior | None":
        if not (isinstance(self.prior, str) and self.prior == "default"):
            return super().literature_for(expression)
        from models.literature import PriorDoesNotApply

        try:
            return LSBGG(prior=DEFAULT_PRIOR, gene_map=self.gene_map, id_type=self.id_type).literature_for(
                expression
            )
        except PriorDoesNotApply:
            return None

    def without_literature(self, literature: "GenePrior") -> Self:
        """A prior file's shape and bound are not knowledge about genes, nor is what its bins turn off."""
        plain, has_bins = super().without_literature(literature), literature.scale is not None
        if self.slab == "auto":
            plain.slab = literature.slab or (SLAB if has_bins else "auto")
        if has_bins:
            plain.background, plain.variance_prior = self.background is True, self.variance_prior is True
            plain.calibrate = False
        elif self.shape is None and literature.shape is not None:
            plain.shape = float(literature.shape[0])
        return plain

    def _name(self, literature: "GenePrior | None") -> str:
        return "SBGG" if literature is None else "LSBGG"


@parameters
class SBGG(LSBGG):
    """`LSBGG` without the literature."""

    title: ClassVar[str] = "SBGG"

    prior: Any = None

    def check_settings(self) -> None:
        super().check_settings()
        if self.prior is not None:
            raise InputError("sbgg is the model without the literature; give the prior to lsbgg")
