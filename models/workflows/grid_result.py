"""The result of a comparison: tidy tables, one call for each plot, and the files it writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from models import __version__
from models.errors import InputError, check_choice
from models.evaluation import significance
from models.evaluation.metrics import LOSSES, METRICS
from models.features.preprocess import Preprocessor
from models.files import staged, write_json, write_table
from models.report import compare_plots
from models.report.compare import render_comparison
from models.report.roc import plot_roc
from models.workflows import grid_tables as tables
from models.workflows.grid import Outcome
from models.workflows.grid_plan import MAJORITY
from models.workflows.grid_studies import Study

_TABLES = (
    "metrics",
    "fits",
    "tests",
    "permutations",
    "rounds",
    "selections",
    "stability",
    "selector_overlap",
    "study_overlap",
    "problems",
)
_ROC_CURVES = 6


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What ``compare_models`` found. A method is one model after one selector and gene count.

    Most tables begin with ``dataset``, ``method``, ``model``, ``selector`` and ``genes``, all text.
    Where a call takes a ``dataset``, the first is the default.
    """

    studies: list[Study]
    outcomes: list[Outcome]
    shuffled: list[Outcome]
    metric: str
    settings: dict[str, Any]

    @cached_property
    def _honest(self) -> list[Outcome]:
        return [each for each in self.outcomes if not each.error and not each.cell.leaky]

    @cached_property
    def _gene_lists(self) -> tables.GeneLists:
        return tables.gene_lists(self._honest)

    @cached_property
    def datasets(self) -> pd.DataFrame:
        """Each task's size, classes, positive class, protocol and notes."""
        return pd.DataFrame(
            {
                "dataset": study.name,
                "samples": len(study.y),
                "tested": len({row for split in study.splits for row in split.test}),
                "genes": len(study.matrix.genes),
                "classes": ", ".join(f"{name} {count}" for name, count in study.y.value_counts().items()),
                "positive": study.positive,
                "protocol": study.protocol.describe(study.splits),
                "notes": study.data.notes,
                "transform": self._transform_note(study),
            }
            for study in self.studies
        )

    @staticmethod
    def _transform_note(study: Study) -> str:
        first = Preprocessor(transform=study.transform).fit(study.matrix.frame(study.splits[0].train))
        return f"In the first training set: {first.formula}; {len(first.genes_):,} genes kept."

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction: ``sample``, ``label``, ``repeat``, ``fold`` and ``p_<class>``."""
        return tables.predictions(self._honest)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Each ``metric`` with its ``estimate``, ``lower`` and ``upper``; any leaky twin's is beside them."""
        return tables.metrics(
            self._honest, [each for each in self.outcomes if each.cell.leaky and not each.error]
        )

    @cached_property
    def fits(self) -> pd.DataFrame:
        """Each split's ``tested`` samples, ``n_genes``, ``seconds`` and ``accuracy``."""
        return tables.fits(self._honest)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each method's ``difference`` from majority guessing and from the leader, with p-values."""
        return tables.paired_tests(self._honest, self.metric)

    @cached_property
    def permutations(self) -> pd.DataFrame:
        """Label-permutation tests: ``p`` for a method named in advance, ``p_best`` for one picked here."""
        return tables.permutation_tests(self._honest, [o for o in self.shuffled if not o.error], self.metric)

    @cached_property
    def rounds(self) -> pd.DataFrame:
        """The held-out ``error`` after each boosting ``round``."""
        return tables.rounds(self._honest)

    @cached_property
    def selections(self) -> pd.DataFrame:
        """Each chosen ``gene`` and the ``share_of_splits`` that chose it."""
        return tables.selections(self._gene_lists)

    @cached_property
    def stability(self) -> pd.DataFrame:
        """How alike a selector's lists are across splits: 1 if identical, 0 by chance."""
        return tables.selection_stability(self._gene_lists)

    @cached_property
    def selector_overlap(self) -> pd.DataFrame:
        """The genes ``shared`` by two selectors, and how many would be ``by_chance``."""
        return tables.selector_overlap(self._gene_lists)

    @cached_property
    def study_overlap(self) -> pd.DataFrame:
        """The same for one selector on two studies, with the genes' ``names``."""
        return tables.study_overlap(self._gene_lists)

    @cached_property
    def problems(self) -> pd.DataFrame:
        """The ``message`` of each method that ``failed`` or gave a ``warning``."""
        return tables.problems([*self.outcomes, *self.shuffled])

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """Each method, best first: every metric, the ranking metric's limits, and the time for a fit."""
        ranked = self.metrics[self.metrics["metric"] == self.metric].drop(columns="metric")
        others = self.metrics.pivot(index=["dataset", "method"], columns="metric", values="estimate")
        others = others[[name for name in METRICS if name != self.metric]]
        costs = self.fits.groupby(["dataset", "method"])[["n_genes", "seconds"]].median()
        board = ranked.rename(columns={"estimate": self.metric}).join(
            others.join(costs), on=["dataset", "method"]
        )
        merit = board[self.metric].round(12) * (1 if self.metric in LOSSES else -1)
        return board.iloc[np.lexsort((merit, pd.factorize(board["dataset"])[0]))].reset_index(drop=True)

    def table(
        self, metric: str | None = None, rows: Any = "dataset", columns: Any = "method"
    ) -> pd.DataFrame:
        """One metric, or ``"error"``, as a grid. What ``rows`` and ``columns`` leave out is averaged."""
        metric = metric or self.metric
        check_choice("metric", metric, [*METRICS, "error"])
        chosen = self.metrics[self.metrics["metric"] == ("accuracy" if metric == "error" else metric)]
        table = chosen.pivot_table("estimate", rows, columns, sort=False)
        return 1 - table if metric == "error" else table

    def across_datasets(self, reference: str | None = None, metric: str | None = None) -> pd.DataFrame:
        """Paired t and Wilcoxon tests of one method, by default the first named, against each other."""
        scores = self.table(metric)
        reference = reference or next((name for name in scores if name != MAJORITY.name), MAJORITY.name)
        return significance.across_datasets(scores, reference).reset_index().assign(reference=reference)

    def _of(self, table: pd.DataFrame, dataset: str | None) -> pd.DataFrame:
        names = list(self.datasets["dataset"])
        check_choice("data set", dataset or names[0], names)
        rows = table[table["dataset"] == (dataset or names[0])]
        if rows.empty:
            raise InputError("this comparison has nothing to show in that plot")
        return rows

    def plot_leaderboard(self, dataset: str | None = None) -> Figure:
        """The ranking metric with its interval, for each method."""
        return compare_plots.plot_leaderboard(self._of(self.leaderboard, dataset), self.metric)

    def plot_roc(self, dataset: str | None = None, methods: list[str] | None = None) -> Figure:
        """ROC curves of the named methods, by default the six leaders."""
        board, rows = self._of(self.leaderboard, dataset), self._of(self.predictions, dataset)
        methods = methods or [name for name in board["method"] if name != MAJORITY.name][:_ROC_CURVES]
        for name in methods:
            check_choice("method", name, board["method"])
        positive = next(study.positive for study in self.studies if study.name == rows["dataset"].iloc[0])
        return plot_roc({name: rows[rows["method"] == name] for name in methods or [MAJORITY.name]}, positive)

    def plot_gene_counts(self, dataset: str | None = None) -> Figure:
        """Held-out error against the number of genes, in a panel for each selector."""
        return compare_plots.plot_gene_counts(self._of(self.leaderboard, dataset))

    def plot_rounds(self, dataset: str | None = None, methods: list[str] | None = None) -> Figure:
        """Held-out error against boosting round, for the named methods or else the first eight."""
        rounds = self.rounds[self.rounds["method"].isin(methods)] if methods else self.rounds
        return compare_plots.plot_rounds(self._of(rounds, dataset))

    def plot_overlap(self, dataset: str | None = None) -> Figure:
        """The genes that each pair of selectors shares, at the largest gene count."""
        return compare_plots.plot_overlap(self._of(self.selector_overlap, dataset))

    def plot_stability(self, dataset: str | None = None) -> Figure:
        """The stability of each selector across splits."""
        return compare_plots.plot_stability(self._of(self.stability.dropna(), dataset))

    def save(self, folder: str | Path) -> Path:
        """Write ``report.html``, ``summary.json`` and a CSV file for each table; return the report's path."""
        files = {"leaderboard": self.leaderboard, "cv_predictions": self.predictions}
        files |= {name: getattr(self, name) for name in _TABLES}
        independent = len(self.studies) > 1 and self.settings["studies"] == "separate"
        files["across_datasets"] = self.across_datasets() if independent else pd.DataFrame(columns=["method"])
        summary = {
            "version": __version__,
            "settings": self.settings,
            "datasets": self.datasets.to_dict("records"),
        }
        with staged(Path(folder)) as scratch:
            for name, table in files.items():
                # An empty table is written only to replace an earlier run's.
                if len(table) or (Path(folder) / f"{name}.csv").exists():
                    write_table(table, scratch / f"{name}.csv")
            write_json(
                summary | {"leaderboard": self.leaderboard.to_dict("records")}, scratch / "summary.json"
            )
            page = render_comparison(self, files["across_datasets"])
            (scratch / "report.html").write_text(page, encoding="utf-8")
        return Path(folder) / "report.html"

    def _brief(self) -> pd.DataFrame:
        columns = [
            "dataset",
            "method",
            self.metric,
            "lower",
            "upper",
            compare_plots.LEAKY,
            "accuracy",
            "auc",
            "log_loss",
        ]
        return self.leaderboard.filter(list(dict.fromkeys([*columns, "seconds"]))).round(3)

    def __repr__(self) -> str:
        problems = [
            f"{row.kind}: {row.method} on {row.dataset}: {row.message}"
            for row in self._problems().itertuples()
        ]
        return "\n".join([self._brief().to_string(index=False, na_rep=""), *problems])

    def _problems(self) -> pd.DataFrame:
        return self.problems.drop_duplicates(["dataset", "method", "kind"])

    def _repr_html_(self) -> str:
        shown = (table for table in (self._brief(), self._problems()) if len(table))
        return "".join(table.to_html(index=False, na_rep="", border=0) for table in shown)
