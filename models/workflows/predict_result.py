"""What a prediction run found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from models import __version__
from models.bayes.matching import listing
from models.datasets.dataset import count

GUESSING = "majority guessing"


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """The result of ``predict_samples``.

    Attributes
    ----------
    table : DataFrame
        One row for each sample, in the order of the data; docs/predict.md lists the columns.
    metrics : DataFrame or None
        ``estimate``, ``lower`` and ``upper`` for the labelled samples that were not trained on.
    warnings, notes : list of str
    """

    table: pd.DataFrame
    model: Any
    notes: list[str]
    cautions: list[str]  # about the run as a whole
    foreign_labels: list[str]  # one for each sample whose class the model does not know
    standardised: bool
    prevalence: float | None
    groups: pd.Series | None

    @cached_property
    def scored(self) -> dict[str, pd.DataFrame]:
        """The predictions that the metrics rest on, and the best guess without a model; empty if none."""
        table, classes = self.table, self.model.class_names_
        if "label" not in table:
            return {}
        fair = table[
            table["label"].isin(classes) & table["predicted"].notna() & (table["training_sample"] == "")
        ]
        if fair.empty:
            return {}
        fair = fair[["sample", "label", "predicted", *(f"p_{name}" for name in classes)]].assign(
            repeat=0, fold=0
        )
        # These samples' own mix is the hardest guess to beat; the training mix might be an easy one.
        shares = fair["label"].value_counts(normalize=True)
        guess = {"predicted": shares.idxmax()} | {f"p_{name}": shares.get(name, 0.0) for name in classes}
        return {self.model.name_: fair, GUESSING: fair.assign(**guess)}

    @property
    def positive(self) -> str | None:
        return None if self.model.positive_ is None else str(self.model.positive_)

    @cached_property
    def all_metrics(self) -> dict[str, pd.DataFrame]:
        if not self.scored:
            return {}
        from models.evaluation.metrics import metric_table, predictive_values

        options: dict[str, Any] = {"positive": self.positive, "groups": self.groups}
        tables = {name: metric_table(table, **options) for name, table in self.scored.items()}
        if self.prevalence is not None:
            name = self.model.name_
            tables[name] = pd.concat(
                [tables[name], predictive_values(self.scored[name], self.prevalence, **options)]
            )
        return tables

    @property
    def metrics(self) -> pd.DataFrame | None:
        return self.all_metrics.get(self.model.name_)

    @property
    def n_scored(self) -> int:
        return len(self.scored.get(GUESSING, ()))

    @cached_property
    def warnings(self) -> list[str]:
        table, found = self.table, list(self.cautions)
        left_out = " Such samples are left out of the metrics." if "label" in table else ""

        def warn(rows: pd.Series, sentence: str, detail: str | None = None, after: str = "") -> None:
            if rows.any():
                some = table[rows].head(4)
                names = some["sample"] if detail is None else some["sample"] + " (" + some[detail] + ")"
                found.append(f"{sentence.format(count(rows.sum(), 'sample'))}: {listing(names, 3)}{after}")

        if self.model.diagnostics_["converged"] is False:
            found.append(
                f"The model's fit did not converge: {'; '.join(self.model.diagnostics_['problems'])}."
            )
        trained, uncalled = table["training_sample"] != "", table["predicted"].isna()
        sentence = "Recognised {} from training (training name in brackets)"
        warn(trained, sentence, "training_sample", left_out)
        warn(uncalled, "No call for {}", "remark", left_out)
        warn(
            ~uncalled & (table["remark"] != ""), "A covariate counts as the training average for {}", "remark"
        )
        if self.foreign_labels:
            found.append(
                f"The metrics leave out {count(len(self.foreign_labels), 'sample')} of a class that the "
                f"model does not know, and so calls wrongly: {listing(dict.fromkeys(self.foreign_labels))}"
            )
        if self.scored:
            warn(
                ~trained & table["sample"].isin(self.model.samples_),
                "The metrics flatter if these are training patients measured again ({} with a training name)",
            )
        return found

    @property
    def overview(self) -> list[str]:
        """The result in a few sentences."""
        calls = self.table["predicted"].fillna("no call").value_counts()
        lines = [
            f"{self.model.name_} on {count(len(self.table), 'sample')}: "
            f"{', '.join(f'{name} {number:,}' for name, number in calls.items())}."
        ]
        if self.model.threshold is not None:
            lines.append(f"{self.positive} is called from a probability of {self.model.threshold:.3g}.")
        if gaps := int(self.table["missing_genes"].sum()):
            lines.append(f"The training average stands in for {count(gaps, 'missing value')}.")
        if self.metrics is not None:
            from models.report.performance import with_interval

            lines.append(
                f"Accuracy on {count(self.n_scored, 'labelled new sample')} is "
                f"{with_interval(self.metrics.loc['accuracy'])}; {GUESSING} gives "
                f"{self.all_metrics[GUESSING].loc['accuracy', 'estimate']:.2f}."
            )
            if self.prevalence is not None:
                ppv, npv = (with_interval(self.metrics.loc[name]) or "undefined" for name in ("ppv", "npv"))
                lines.append(f"At a prevalence of {self.prevalence:g}, PPV is {ppv} and NPV is {npv}.")
        elif "label" in self.table:
            lines.append("There are no metrics: no new sample has both a call and a class of the model.")
        return lines

    def summary(self) -> dict[str, Any]:
        """What the JSON file holds."""
        return {
            "litbayes_version": __version__,
            "model": self.model.name_,
            "positive": self.positive,
            "threshold": self.model.threshold,
            "prevalence": self.prevalence,
            "standardise_study": self.standardised,
            "n_samples": len(self.table),
            "n_scored": self.n_scored,
            "metrics": {name: table.to_dict("index") for name, table in self.all_metrics.items()},
            "warnings": self.warnings,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return "\n".join([*self.notes, *self.overview, *(f"Warning: {warning}" for warning in self.warnings)])
