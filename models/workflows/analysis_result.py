"""What an analysis found: its tables, sentences, plots and files."""

import platform
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from models import __version__
from models.bayes.groups import gene_groups
from models.bayes.linear import LinearClassifier
from models.errors import check_choice, examples
from models.evaluation.crossval import LOG_LOSS_ERROR, HeldOut
from models.evaluation.metrics import calibration, metric_table, paired_difference
from models.files import write_json, write_table
from models.report import findings
from models.report.roles import MAJORITY, MODEL, PLAIN
from models.workflows.results_folder import results_folder
from models.workflows.study import Study

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "pymc", "nutpie", "arviz", "xarray")
_PREDICTION_COLUMNS = ["sample", "label", "repeat", "fold"]


@dataclass(repr=False)
class Analysis:
    """The result of `analyse`.

    Attributes
    ----------
    model, plain : estimator or None
        The Bayesian model fitted on all samples, and the same without the literature.
    held_out : dict
        Cross-validated predictions by role: "model", "no literature", "majority guess" and so on.
    panel_curve : DataFrame or None
    """

    study: Study
    asked_for: str
    estimator: Any
    settings: dict[str, Any]
    model: Any = None
    plain: Any = None
    held_out: dict[str, HeldOut] = field(default_factory=dict)
    panel_curve: pd.DataFrame | None = None

    @property
    def name(self) -> str:
        return self.asked_for if self.model is None else str(self.model.name_)

    def name_of(self, role: str) -> str:
        """A role's name in tables and plots."""
        if role == PLAIN and self.plain.name_ != self.name:
            return f"{self.plain.name_} ({PLAIN})"
        return self.name if role == MODEL else role

    @property
    def description(self) -> str:
        data, counts = self.study.data, self.study.y.value_counts()
        classes = examples((f"{count} {label}" for label, count in counts.items()), 12)
        genes = "1 gene" if data.X.shape[1] == 1 else f"{data.X.shape[1]:,} genes"
        return f"{data.name}: {len(data.X):,} samples ({classes}) and {genes}."

    @property
    def notes(self) -> list[str]:
        """Each choice that was made in reading, preprocessing and fitting."""
        if self.model is None:
            return self.study.notes
        notes = [*self.study.notes, *self.model.notes_]
        if str(self.model.prior) == "default" and not self.model.rankings_:
            notes.append(
                "The default cancer ranking does not cover these gene identifiers "
                f"({examples(self.study.data.X.columns, 3)}), so the model was fitted without it, as SBGG."
            )
        if self.model.threshold is not None:
            how = ", chosen within the training samples" if self.settings["threshold"] == "cv" else ""
            notes.append(
                f"{self.study.positive} is called from a probability of {self.model.threshold:.3g}{how}."
            )
        return notes

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        fits = {
            self.name_of(role): fit
            for role, fit in ((MODEL, self.model), (PLAIN, self.plain))
            if fit is not None
        }
        found = [
            findings.failure(name, fit)
            for name, fit in fits.items()
            if fit.diagnostics_["converged"] is False
        ]
        cause = "" if getattr(self.model, "panel", None) is None else ": another seed picks other panels"
        found += [
            f"{self.name_of(role)}: the cross-validated log loss has a Monte Carlo error of "
            f"{result.log_loss_error:.3f}{cause}."
            for role, result in self.held_out.items()
            if result.log_loss_error > 2 * LOG_LOSS_ERROR
        ]
        return found + self.study.warnings

    @property
    def predictions(self) -> dict[str, pd.DataFrame]:
        """Held-out predictions, by name."""
        return {self.name_of(role): result.predictions for role, result in self.held_out.items()}

    @cached_property
    def metrics(self) -> dict[str, pd.DataFrame]:
        """Each metric with its 95% interval, by name."""
        options: dict[str, Any] = {"positive": self.study.positive, "groups": self.study.units}
        return {name: metric_table(table, **options) for name, table in self.predictions.items()}

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The model's log loss and accuracy minus each rival's, by role and metric."""
        rows = {
            (role, metric): paired_difference(
                self.held_out[MODEL].predictions, result.predictions, metric, groups=self.study.units
            )
            for role, result in self.held_out.items()
            for metric in ("log_loss", "accuracy")
            if role != MODEL
        }
        index = pd.MultiIndex.from_tuples(rows, names=["against", "metric"])
        return pd.DataFrame(list(rows.values()), index=index, columns=["estimate", "lower", "upper"])

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Genes that stand in for one another, with the probability that at least one is active."""
        return gene_groups(self.model)

    @cached_property
    def loo(self) -> dict[str, Any] | None:
        """PSIS-LOO from ArviZ, where it applies: the log loss, and how many samples it fails on."""
        from models.report.checks import leave_one_out

        # Leaving out one sample would leave its copy, or the same patient's other samples, in.
        return leave_one_out(self.model) if self.model is not None and self.study.units.is_unique else None

    @cached_property
    def answers(self) -> dict[str, list[str]]:
        """The report's opening questions, each with its answer in plain sentences."""
        return findings.answers(self)

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes for this analysis."""
        from models.report.fit import available_plots

        return list(available_plots(self))

    def plot(self, name: str) -> Any:
        """One of the report's plots, as a matplotlib figure."""
        from models.report.fit import available_plots

        plots = available_plots(self)
        check_choice("plot", name, plots)
        return plots[name]()

    def summary(self) -> dict[str, Any]:
        """Settings, versions, metrics and diagnostics: the content of summary.json."""
        study, positive = self.study, self.study.positive
        parameters = self.estimator.get_params(deep=False) if self.model is not None else {}
        content = {
            "model": self.name,
            "data": {"name": study.data.name, "samples": len(study.y), "genes": study.data.X.shape[1]}
            | {"classes": study.y.value_counts().to_dict(), "positive": positive},
            "settings": {
                name: value for name, value in parameters.items() if name not in ("n_jobs", "progress")
            }
            | self.settings,
            "versions": {"litbayes": __version__, "python": platform.python_version()}
            | {name: version(name) for name in _LIBRARIES},
            "answers": {question: " ".join(sentences) for question, sentences in self.answers.items()},
            "warnings": self.warnings,
            "notes": self.notes,
            "metrics": {name: table.to_dict("index") for name, table in self.metrics.items()},
            "differences": self.differences.reset_index().to_dict("records"),
            "log_loss_monte_carlo_error": {
                self.name_of(role): result.log_loss_error
                for role, result in self.held_out.items()
                if role != MAJORITY
            },
        }
        if self.held_out and positive is not None:
            content["calibration"] = calibration(
                self.held_out[MODEL].predictions, positive=positive
            )._asdict()
        if self.model is not None:
            content |= {
                "diagnostics": self.model.diagnostics_,
                "loo": self.loo,
                "threshold": self.model.threshold,
            }
            content |= {
                "trust": findings.trust_summary(self.model),
                "gene_groups": self.groups.to_dict("records"),
            }
        if self.panel_curve is not None:
            content["panel_curve"] = self.panel_curve.to_dict("records")
        return content

    def write(
        self, folder: str | Path, *, command: str | None = None, checks: bool = False, figures: bool = False
    ) -> None:
        """Write the report and its files. They replace earlier ones only once all are complete.

        Parameters
        ----------
        command : str, optional
            The command line, for the report to show.
        checks : bool
            Add prior and posterior predictive checks, which need PyMC and take a few seconds.
        figures : bool
            Also write every plot as a vector PDF in ``figures/``.
        """
        with results_folder(Path(folder), bayesian=self.model is not None) as scratch:
            self.fill(scratch, command=command, checks=checks, figures=figures)

    def fill(self, folder: Path, *, command: str | None, checks: bool, figures: bool) -> None:
        """Write the files into the empty folder that `results_folder` gives."""
        from models.report.fit import available_plots, render_report, save_vector

        plots = {
            name: draw()
            for name, draw in available_plots(self).items()
            if checks or not name.endswith("predictive")
        }
        (folder / "report.html").write_text(render_report(self, plots, command), encoding="utf-8")
        for name, figure in plots.items() if figures else ():
            save_vector(figure, folder / "figures" / f"{name}.pdf")
        write_json(self.summary() | {"command": command}, folder / "summary.json")
        none = pd.DataFrame(
            columns=[*_PREDICTION_COLUMNS, *(f"p_{name}" for name in sorted(self.study.y.unique()))]
        )
        write_table(
            self.held_out[MODEL].predictions if self.held_out else none, folder / "cv_predictions.csv"
        )
        if self.model is not None:
            self.model.save(folder / "model.nc")
            write_table(self.model.genes_, folder / "genes.csv")
        if isinstance(self.model, LinearClassifier):
            from models.bayes.equation import equation_table

            write_table(equation_table(self.model), folder / "equation.csv")

    def __repr__(self) -> str:
        lines = [f"WARNING: {warning}" for warning in self.warnings]
        return "\n".join(
            lines + [f"{question} {' '.join(answer)}" for question, answer in self.answers.items()]
        )

    def _repr_html_(self) -> str:
        from models.report.page import render

        return render("answers.html", warnings=self.warnings, answers=self.answers)
