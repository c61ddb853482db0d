"""The parameters that all the Bayesian classifiers take."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from joblib import cpu_count
from sklearn.base import BaseEstimator

from models.errors import InputError, check_choice
from models.features.transforms import TRANSFORMS
from models.inference.regression import LINKS

parameters = dataclass(kw_only=True, eq=False, repr=False)


class _NotAMethod:
    """A parameter that is set like any other but read only through ``get_params``.

    scikit-learn takes any object with a ``transform`` attribute for a transformer.
    """

    def __get__(self, instance: object, owner: type) -> str:
        if instance is None:
            return "auto"
        raise AttributeError("a classifier has no transform method; get_params() gives the parameter")

    def __set__(self, instance: object, value: str) -> None:
        vars(instance)["transform"] = value


def check_number(name: str, value: object, *, whole: bool = False, above: float = 0) -> None:
    """Refuse anything but None or a finite number above a limit."""
    if value is not None and not (
        isinstance(value, Integral if whole else Real) and above < float(value) < 1e100
    ):
        raise InputError(f"{name} must be a {'whole ' * whole}number above {above:g}, not {value!r}")


@parameters
class Settings(BaseEstimator):
    """What every Bayesian classifier takes.

    Parameters
    ----------
    prior : str, Path, Prior, Series or list of these, optional
        The literature: a bundled name, a prior file, a ranking file or a keyword query.
    transform : {"auto", "none", "log", "counts", "rank", "dettling"}
    genes : "all", int or list of str
        Use all genes, the best so many by ``select``, or the named ones.
    select : str
        The selector, for a number of ``genes``.
    panel : int, optional
        Refit on at most this many of the strongest genes that the data support.
    covariates : list of str
        Columns of ``X`` that are not genes, and get unshrunk terms.
    positive : label, optional
        Of two classes, the one that positive coefficients speak for; by default the last in sorted order.
    order : list of labels, optional
        The classes from lowest to highest, for an ordered response.
    link : {"logit", "probit"}
    threshold : float, optional
        Call the positive class from this probability up.
    inference : str
        "auto" is the fastest exact method.
    precision : {"full", "prediction"}
        "prediction" runs short chains, enough for probabilities but not for a gene list.
    chains, draws : int, optional
        The number of chains, and of draws kept from each.
    effort : int
        Run this many times longer from the start.
    max_sweeps : int
        The longest run of each chain that is tried in order to converge.
    gene_map : path, optional
        A ``.chip`` or two-column file from the data's identifiers to genes.
    id_type : {"auto", "entrez"}
    random_state : int, optional
    n_jobs : int, optional
        Threads; by default one for each core. The numbers do not depend on it.
    progress : bool
    """

    prior: Any = None
    transform: _NotAMethod = _NotAMethod()
    genes: str | int | Sequence[str] = "all"
    select: str = "t-test"
    panel: int | None = None
    covariates: Sequence[str] = ()
    positive: Any = None
    order: Sequence[Any] | None = None
    link: str = "logit"
    threshold: float | None = None
    inference: str = "auto"
    precision: str = "full"
    chains: int | None = None
    draws: int | None = None
    effort: int = 1
    max_sweeps: int = 100_000
    gene_map: str | Path | None = None
    id_type: str = "auto"
    random_state: Any = None
    n_jobs: int | None = None
    progress: bool = True

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: vars(self)[field.name] for field in fields(self)}

    @property
    def _jobs(self) -> int:
        return int(cpu_count()) if self.n_jobs is None or self.n_jobs < 1 else self.n_jobs

    def check_settings(self) -> None:
        """Refuse bad parameters; ``fit`` does so too."""
        check_choice("transform", self.get_params()["transform"], TRANSFORMS)
        check_choice("link", self.link, LINKS)
        check_choice("precision", self.precision, ("full", "prediction"))
        for name in ("panel", "chains"):
            check_number(name, getattr(self, name), whole=True)
        for name in ("effort", "max_sweeps"):
            check_number(name, getattr(self, name) or 0, whole=True)
        if not isinstance(self.n_jobs, Integral | None):
            raise InputError(f"n_jobs must be a whole number or None, not {self.n_jobs!r}")
        if isinstance(self.random_state, Real | str):
            check_number("the seed", self.random_state, whole=True, above=-1)
        check_number("draws", self.draws, whole=True, above=9)
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 < self.threshold < 1):
            raise InputError(f"the threshold must be a probability between 0 and 1, not {self.threshold!r}")
        if isinstance(self.covariates, str):
            raise InputError(f"covariates must be a list of column names, such as [{self.covariates!r}]")
