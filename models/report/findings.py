"""An analysis in plain sentences. Each claim follows from an interval, never from an estimate alone."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from models.bayes.groups import display_names
from models.errors import examples
from models.evaluation.panels import TOLERANCE
from models.inference.posterior import GENE_R_HAT, R_HAT
from models.inference.regression import trust_variable
from models.report.roles import COVARIATES, MAJORITY, MODEL, PAPER_COUNT, PLAIN, SHUFFLED

_NAMED_GENES = 5
_TOP = 10
_APPROXIMATIONS = {
    "advi": "ADVI, which tends to understate uncertainty",
    "map": "the posterior mode alone, which gives no uncertainty",
    "evidence": "the evidence framework, a normal approximation around one mode",
}


def answers(analysis: Any) -> dict[str, list[str]]:
    found = {"Can these samples be classified?": _classification(analysis)}
    if analysis.model is None:
        return found
    return found | {
        "Which genes matter?": _genes(analysis) + _panel(analysis),
        "Did the literature help?": _literature(analysis),
        "Did the sampler converge?": _convergence(analysis.model),
    }


def _percent(share: float) -> str:
    """Rounded, but never up to a perfect score or down to nothing."""
    return "over 99%" if 0.995 <= share < 1 else "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def _chance(share_of_draws: float) -> str:
    """A few thousand draws never show certainty."""
    return _percent(min(share_of_draws, 0.999))


def _loss_against(analysis: Any, role: str) -> tuple[int, str]:
    """1 if the model is clearly better than a rival, -1 if clearly worse, else 0; and the figures."""
    estimate, lower, upper = analysis.differences.loc[role, "log_loss"]
    sign = int(upper < 0) - int(lower > 0)
    figures = f"{estimate:+.3f} (95% interval {lower:+.3f} to {upper:+.3f})"
    # A fold's samples share its chains' error, so resampling the samples does not cover it.
    noise = np.hypot(*(analysis.held_out[each].log_loss_error for each in (MODEL, role)))
    if sign and abs(estimate) < 2 * noise:
        return 0, f"{figures}, which is within Monte Carlo error"
    return sign, figures


def _beats_guessing(analysis: Any) -> bool:
    return _loss_against(analysis, MAJORITY)[0] > 0


def _classification(analysis: Any) -> list[str]:
    if not analysis.held_out:
        return ["Not tested: cross-validation was turned off."]
    own, guess = (analysis.metrics[analysis.name_of(role)] for role in (MODEL, MAJORITY))
    accuracy, auc = own.loc["accuracy"], own.loc["auc"]
    more_right = analysis.differences.loc[(MAJORITY, "accuracy"), "lower"] > 0
    if _beats_guessing(analysis):
        verdict = (
            "Yes."
            if more_right
            else "Partly: the probabilities beat guessing, but the calls are not clearly better."
        )
    elif more_right or auc.lower > 0.5:
        verdict = "Weakly: there is some signal, but the probabilities do not clearly beat guessing."
    else:
        verdict = "Not shown: the model does not clearly beat guessing the largest class."
    sentences = [
        verdict,
        f"On samples it had not seen ({analysis.study.protocol}), {analysis.name} called "
        f"{_percent(accuracy.estimate)} "
        f"correctly (95% interval {_percent(accuracy.lower)} to {_percent(accuracy.upper)}), against "
        f"{_percent(guess.loc['accuracy', 'estimate'])} for majority guessing.",
        f"Its AUC is {auc.estimate:.3f} ({auc.lower:.2f} to {auc.upper:.2f}).",
    ]
    if COVARIATES in analysis.held_out:
        sign, figures = _loss_against(analysis, COVARIATES)
        gain = ("add nothing clear to", "add to", "do worse than")[sign]
        if sign > 0 and not _beats_guessing(analysis):
            gain = "do not clearly beat guessing, but do better than"
        sentences.append(f"The genes {gain} the covariates alone: the log loss changes by {figures}.")
    return sentences


def _named(genes: pd.DataFrame) -> pd.Series:
    return display_names(genes) + (" for " + genes["class"] if "class" in genes else "")


def _genes(analysis: Any) -> list[str]:
    model = analysis.model
    table = model.genes_
    supported, sentences = table[table["supported"]], []
    if analysis.held_out and not _beats_guessing(analysis):
        sentences.append(
            "The model's probabilities do not clearly beat guessing, so treat any gene as a lead, not a "
            "finding."
        )
    if supported.empty:
        sentences.append("The data single out no gene." if len(table) else "The model uses no genes.")
        if len(table) and analysis.held_out and _beats_guessing(analysis):
            largest = examples(_named(table.head(_NAMED_GENES)))
            sentences.append(
                f"The model spreads its weight over many; first in the gene table are {largest}."
            )
        return sentences
    top, active = supported.head(_NAMED_GENES), supported[supported["p_active"] >= 0.5]
    listed = ", ".join(
        f"{name} ({_chance(row.p_active)}, from {100 * row.p_active_prior:.2g}%)"
        for name, row in zip(_named(top), top.itertuples(), strict=True)
    )
    sentences += [
        f"{examples(_named(active), 10)}: active with a probability of at least 50%."
        if len(active)
        else f"The data point most to {', '.join(_named(top))}, though none reaches the 50% probability "
        "at which a gene is called active.",
        f"The probabilities of being active, after the data and before, are {listed}.",
    ]
    for _, group in analysis.groups.head(2).iterrows():
        if len(group.genes) > 1 and group.p_any_active >= 0.5:
            where = f" for {group['class']}" if "class" in group else ""
            sentences.append(
                f"{len(group.genes)} correlated genes ({examples(group.symbols)}) stand in for one another: "
                f"at least one is active{where} with probability {_chance(group.p_any_active)}, from "
                f"{_percent(group.p_any_active_prior)}."
            )
    if isinstance(model.genes, Integral):
        sentences.append(
            f"The {model.genes} candidates were chosen by these same labels, so these probabilities are "
            "overstated."
        )
    return sentences


def _panel(analysis: Any) -> list[str]:
    table, curve, sentences = analysis.model.genes_, analysis.panel_curve, []
    if "in_panel" in table:
        panel = display_names(table[table["in_panel"]].drop_duplicates("gene"))
        sentences.append(f"The panel is {examples(panel, 30)}." if len(panel) else "The panel is empty.")
    if curve is not None and analysis.held_out and _beats_guessing(analysis):
        if not curve["recommended"].any():
            most, used = curve["genes"].max(), curve["genes_used"].max()
            sentences.append(f"No panel of up to {most} genes predicts as well as the whole model.")
            if used < most:
                sentences.append(f"Only supported genes enter a panel, so the largest averaged {used:.1f}.")
            return sentences
        best = curve[curve["recommended"]].iloc[0]
        claim = "loses nothing" if best.upper <= TOLERANCE else "shows no loss (though one is not ruled out)"
        sentences.append(
            f"The smallest panel that {claim} is --panel {best.genes}: it changes the "
            f"log loss by {best.excess:+.3f} (95% interval {best.lower:+.3f} to {best.upper:+.3f})."
        )
    return sentences


def trust_summary(model: Any) -> list[dict[str, Any]]:
    """For each ranking whose trust was learned: its prior, and its posterior mean and 95% interval."""
    literature, rows = model.training_.literature, []
    for index, (mean, sd) in enumerate(() if literature is None else literature.trust):
        if (variable := trust_variable(index)) in model.trust_draws_:
            draws = model.trust_draws_[variable]
            lower, upper = np.quantile(draws, [0.025, 0.975])
            row = {
                "ranking": literature.rankings[index],
                "variable": variable,
                "prior_mean": mean,
                "prior_sd": sd,
            }
            rows.append(row | {"mean": draws.mean(), "lower": lower, "upper": upper})
    return rows


def literature_percentiles(model: Any) -> pd.Series:
    """Each ranked gene's place in the first ranking, from 0 to 100, by gene."""
    return 100 * model.genes_.drop_duplicates("gene").set_index("gene")["literature_score"].rank(pct=True)


def _literature(analysis: Any) -> list[str]:
    model, sentences = analysis.model, []
    if not model.rankings_:
        why = (
            ": the default ranking does not cover these gene identifiers"
            if str(model.prior) == "default"
            else ""
        )
        return [f"No literature prior was used{why}."]
    if PLAIN in analysis.held_out:
        sign, figures = _loss_against(analysis, PLAIN)
        verdict = ("The data cannot tell.", "Yes.", "No: it made the predictions worse.")[sign]
        if sign > 0 and not _beats_guessing(analysis):  # on noise, one model merely overfits less
            verdict = "The data cannot tell: even with it, the probabilities do not clearly beat guessing."
        sentences += [
            verdict,
            f"On the same folds, the literature changes the log loss by {figures}; below zero is better.",
        ]
    else:
        sentences.append("Its effect on predictions was not tested.")
    for role, rival in ((SHUFFLED, "a shuffled ranking"), (PAPER_COUNT, "ranking by paper count")):
        if role in analysis.held_out:
            sign, figures = _loss_against(analysis, role)
            better = "better than" if _beats_guessing(analysis) else "less wrong than"
            standing = ("not clearly different from", better, "worse than")[sign]
            sentences.append(f"It is {standing} {rival}: {figures}.")
    for trust in trust_summary(model):
        meaning = "an interval that includes 0, so the data neither back nor contradict the ranking"
        if model.method in _APPROXIMATIONS:
            meaning = "but an approximate fit overstates how far the data move it"
        elif not trust["lower"] <= 0 <= trust["upper"]:
            meaning = f"so the genes that matter rank {'high' if trust['lower'] > 0 else 'low'} in it"
        sentences.append(
            f"Trust in the '{trust['ranking']}' ranking went from {trust['prior_mean']:g} to "
            f"{trust['mean']:.2f} "
            f"({trust['lower']:.2f} to {trust['upper']:.2f}), {meaning}."
        )
    percentiles = literature_percentiles(model)
    places = [
        percentiles.reindex(fit.genes_["gene"].unique()[:_TOP]).mean() for fit in (model, analysis.plain)
    ]
    if percentiles.count() > 2 * _TOP and not np.isnan(places).any():
        sentences.append(
            f"The ranked genes among the top {_TOP} average percentile {places[0]:.0f} of the ranking with "
            f"the literature and {places[1]:.0f} without; any rise is partly the prior's own doing."
        )
    return sentences


def failure(name: str, model: Any) -> str:
    """The warning for a fit that did not pass its checks."""
    diagnostics = model.diagnostics_
    problems = examples(diagnostics["problems"], 3)
    if diagnostics["method"] in _APPROXIMATIONS:
        return (
            f"The approximate fit of {name} failed its check: {problems}. Do not rely on its probabilities."
        )
    capped = any("max_sweeps" in problem for problem in diagnostics["problems"])
    limit = f"{'the cap of ' * capped}{diagnostics['sweeps']:,}"
    advice = "Raise --max-sweeps" if capped else "Raise --draws"
    return (
        f"{name} did not converge within {limit} steps a chain: {problems}. "
        f"Its gene probabilities are unreliable. {advice} to run longer."
    )


def _convergence(model: Any) -> list[str]:
    diagnostics = model.diagnostics_
    if diagnostics["method"] in _APPROXIMATIONS:
        check = "passed its check" if diagnostics["converged"] else "failed its check; see the warning"
        pareto = f" (Pareto k {diagnostics['pareto_k']:.2f})" if "pareto_k" in diagnostics else ""
        return [
            f"This fit is approximate: it uses {_APPROXIMATIONS[diagnostics['method']]}.",
            f"It {check}{pareto}.",
        ]
    if not diagnostics["converged"]:
        return ["Convergence was not judged." if diagnostics["converged"] is None else "No; see the warning."]
    table, (chains, draws) = pd.DataFrame(diagnostics["variables"]), model.posterior_.log_likelihood.shape
    error = vars(model).get("screening_", diagnostics).get("p_active_error")  # of the gene table's fit
    of_genes = table.columns.str.startswith("beta")  # the worst of thousands, so its limit is wider
    largest = f"{table.loc['r_hat', ~of_genes].max():.3f} (limit {R_HAT})"
    if of_genes.any():
        worst = table.loc["r_hat", of_genes].max()
        largest = f"{worst:.3f} for a gene (limit {GENE_R_HAT}) and {largest} for the rest"
    return [
        "Yes.",
        f"{chains} chains of {draws:,} draws agree: the largest R-hat is {largest}, and "
        f"the smallest effective sample size is {table.loc['ess_bulk'].min():,.0f}.",
        *(
            []
            if error is None
            else [f"The Monte Carlo error of every gene's probability is at most {error:.3f}."]
        ),
    ]
