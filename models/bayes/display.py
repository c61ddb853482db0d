"""A fitted model as a notebook shows it."""

from html import escape
from typing import Any

_COLUMNS = ["gene", "symbol", "class", "mean", "relevance", "p_active", "p_active_prior", "bayes_factor"]


def summary_html(model: Any) -> str:
    diagnostics = model.diagnostics_
    state = {True: "converged", None: "convergence not judged", False: "NOT converged"}[
        diagnostics["converged"]
    ]
    lines = [
        f"{len(model.samples_)} samples, {len(model.inputs_.genes):,} genes; classes "
        f"{', '.join(model.class_names_)}.",
        f"Inference by {diagnostics['method']}: {'; '.join([state, *diagnostics['problems']])}.",
        *model.notes_,
    ]
    table = model.genes_.filter(_COLUMNS).head(8).to_html(index=False, float_format="{:.3g}".format)
    return (
        f"<b>{escape(model.name_)}</b><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>{table}"
    )
