"""The method side of a grid: which cells there are, and whether they can run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from models.errors import InputError, check_choice
from models.features.preprocess import Preprocessor
from models.features.selection import ANOVA, SELECTORS
from models.workflows.classifiers import DEFAULT_SELECTOR, bare_classifier, configure, takes_raw_data
from models.workflows.grid_sources import STUDY_COLUMN
from models.workflows.grid_studies import Study

ALL, TUNE, AUTO = "all", "tune", "auto"
NO_SELECTOR, PCA = "none", "pca"
ADJUSTED, MIXED = "anova-adjusted", "anova-mixed"
TUNING_COUNTS = (10, 25, 50, 100, 200, 500)
_DEFAULT_COUNT = 200
_OWN_COUNT = ("paife", PCA)


@dataclass(frozen=True)
class Cell:
    """One pipeline. ``leaky`` marks the twin whose genes are chosen before splitting."""

    model: str
    selector: str = NO_SELECTOR
    genes: int | str = ALL
    leaky: bool = False

    @property
    def ranks_genes(self) -> bool:
        return self.selector not in (NO_SELECTOR, PCA)

    @property
    def name(self) -> str:
        count = "" if self.genes == AUTO else f" {self.genes}"
        return self.model if self.selector == NO_SELECTOR else f"{self.model}, {self.selector}{count}"


MAJORITY = Cell("majority")


@dataclass(frozen=True)
class Plan:
    """The cells to run on every study, and the estimators and annotation that they name."""

    cells: list[Cell]
    estimators: dict[str, Any]
    adjust: list[str]
    lab: str | None

    def depth(self, selector: str) -> int:
        """How far down a selector's ranking any cell looks."""
        counts = [cell.genes for cell in self.cells if cell.selector == selector]
        return max(TUNING_COUNTS[-1] if n == TUNE else n if isinstance(n, int) else 0 for n in counts)

    def annotation(self, study: Study, selector: str) -> dict[str, Any]:
        """What a selector's ``fit`` takes beside the labels."""
        found = {}
        if selector in (ADJUSTED, MIXED) and self.adjust:
            found["factors"] = study.factors(self.adjust)
        if selector == MIXED:
            found["lab"] = study.data.column(self.lab or STUDY_COLUMN)
        return found


def listed(value: Any) -> list[Any]:
    """Nothing, one item, comma-separated text or a sequence, as a list without repeats."""
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    return list(dict.fromkeys([] if value is None else value if isinstance(value, Iterable) else [value]))


def make_estimators(models: Any, prior: Any, seed: int) -> dict[str, Any]:
    """Names, or a mapping of labels to names or estimators, as unfitted estimators by label."""
    if not isinstance(models, Mapping):
        models = {model.lower() if isinstance(model, str) else repr(model): model for model in listed(models)}
    estimators, takers = {}, 0
    for label, model in models.items():
        if isinstance(model, str):
            if model.lower() == MAJORITY.model:
                continue
            model = configure(bare_classifier(model.lower()), random_state=seed, precision="prediction")
            if prior is not None and model.get_params().get("prior") is not None:
                model, takers = configure(model, prior=prior), takers + 1
        if label == MAJORITY.model or not hasattr(model, "predict_proba"):
            raise InputError(f"model {label!r} must have predict_proba, and a label other than 'majority'")
        estimators[str(label)] = _reproducible(clone(model), seed)
    if not estimators:
        raise InputError("name at least one model beside majority guessing")
    if prior is not None and not takers:
        raise InputError("the prior is for lsbgg, which is not among the named models")
    return estimators


def _reproducible(estimator: Any, seed: int) -> Any:
    """Seeded, quiet and on one core, with any prior read now: workers and resumed runs need its content."""
    settings = estimator.get_params()
    unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    if not takes_raw_data(estimator):
        return estimator
    if _has_own_prior(estimator):
        from models.literature import load_prior

        estimator.set_params(prior=load_prior(settings["prior"]))
    return configure(estimator, n_jobs=1, progress=False)


def _has_own_prior(estimator: Any) -> bool:
    prior = estimator.get_params().get("prior")
    return prior is not None and not (isinstance(prior, str) and prior == "default")


def _count(value: Any) -> int | str:
    text = str(value).lower()
    if text in (ALL, TUNE):
        return text
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"a gene count is a whole number above 0, 'all' or 'tune', not {value!r}")
    return int(text)


def make_cells(models: Iterable[str], selectors: Any, genes: Any, with_leaky_twins: bool) -> list[Cell]:
    """Every selector x gene count x model, with all genes counted once."""
    counts = [_count(count) for count in listed(genes)]
    names = [str(name).lower() for name in listed(selectors)] or [DEFAULT_SELECTOR if counts else NO_SELECTOR]
    choices: list[tuple[str, int | str]] = []
    for name in names:
        check_choice("selector", name, [*SELECTORS, ADJUSTED, MIXED, NO_SELECTOR])
        if name == NO_SELECTOR or ALL in counts:
            choices.append((NO_SELECTOR, ALL))
        if name != NO_SELECTOR:
            own: list[int | str] = [AUTO if name in _OWN_COUNT else _DEFAULT_COUNT]
            wanted = [count for count in counts if count != ALL]
            choices += [(name, n) for n in (wanted or own if name != PCA else own) if wanted or selectors]
    cells = [Cell(model, *choice) for choice in dict.fromkeys(choices) for model in models]
    if not any(cell.ranks_genes for cell in cells) and (with_leaky_twins or set(counts) - {ALL}):
        raise InputError("gene counts and selection before splitting need a selector that ranks genes")
    return cells + [replace(cell, leaky=True) for cell in cells if cell.ranks_genes and with_leaky_twins]


def check_plan(plan: Plan, studies: Sequence[Study]) -> None:
    """Refuse, before any fit, a grid that has a cell which cannot run."""
    selectors = {cell.selector for cell in plan.cells}
    if ADJUSTED in selectors and not plan.adjust:
        raise InputError(f"{ADJUSTED} needs the columns to adjust for (--adjust)")
    if (plan.adjust and not selectors & {ADJUSTED, MIXED}) or (plan.lab and MIXED not in selectors):
        raise InputError(f"--adjust needs the selector {ADJUSTED} or {MIXED}, and --lab needs {MIXED}")
    for study in studies:
        if MIXED in selectors and not plan.lab and STUDY_COLUMN not in study.data.samples:
            raise InputError(f"{MIXED} needs pooled studies, or the column that names the lab (--lab)")
        train = study.splits[0].train
        values = Preprocessor(transform=study.transform, standardise=False).fit_transform(
            study.matrix.frame(train)
        )
        for selector in selectors & {ADJUSTED, MIXED}:
            annotation = {key: table.iloc[train] for key, table in plan.annotation(study, selector).items()}
            ANOVA().fit(np.asarray(values)[:, :1], study.y.iloc[train], **annotation)
        for label, estimator in plan.estimators.items():
            _check_model(label, estimator, study, PCA in selectors)


def _check_model(label: str, estimator: Any, study: Study, on_components: bool) -> None:
    if not hasattr(estimator, "literature_for"):
        return
    if on_components and estimator.prior is not None:
        raise InputError(f"{label} needs named genes for its prior, and pca leaves none; use sbgg there")
    try:
        estimator.check_settings()
        estimator.check_classes(study.classes)
        estimator.literature_for(study.data.X)
    except InputError as error:
        raise InputError(f"{label} cannot run on {study.name}: {error}") from error
