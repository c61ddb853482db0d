"""Turning names into genes, and literature into priors."""

from models.literature.identifiers import gene_symbols
from models.literature.loading import PriorSource, bundled_priors, load_prior
from models.literature.prior import GenePrior, Prior
from models.literature.ranking import PriorDoesNotApply
from models.literature.search import rank_genes

__all__ = [
    "GenePrior",
    "Prior",
    "PriorDoesNotApply",
    "PriorSource",
    "bundled_priors",
    "gene_symbols",
    "load_prior",
    "rank_genes",
]
