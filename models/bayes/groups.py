"""Genes that stand in for one another."""

from typing import Any

import numpy as np
import pandas as pd

from models.inference.regression import ACTIVE

CORRELATION = 0.6
_CANDIDATES = 200


def gene_groups(model: Any) -> pd.DataFrame:
    """Groups of supported genes, each with the probability that at least one member is active.

    The strongest gene not yet placed leads a group. A gene joins it if its expression is correlated with
    the leader's, and the posterior makes it no likelier to be active when a member already is.
    """
    columns = ["class", "genes", "symbols", "p_any_active", "p_any_active_prior"]
    table, rows = model.genes_, []
    if "beta" not in model.posterior_.draws or "in_panel" in table:
        return pd.DataFrame(columns=columns[1:])
    table = table[table["supported"]].head(_CANDIDATES)
    for label, genes in table.groupby(table.get("class", np.zeros(len(table))), sort=False):
        positions = model.inputs_.genes.get_indexer(genes["gene"])
        beta = model.stacked("beta")[..., positions]
        active = np.abs(beta[:, model.class_names_.index(label)] if beta.ndim == 3 else beta) > ACTIVE
        related = (
            np.abs(np.atleast_2d(np.corrcoef(model.training_.design.genes[:, positions].T))) >= CORRELATION
        )
        waiting = list(range(len(genes)))
        while waiting:
            members = [waiting.pop(0)]
            covered = active[:, members[0]].copy()
            for gene in [gene for gene in waiting if related[members[0], gene]]:
                if np.mean(covered & active[:, gene]) <= covered.mean() * active[:, gene].mean():
                    members.append(gene)
                    waiting.remove(gene)
                    covered |= active[:, gene]
            group = genes.iloc[members]
            # Independence overstates the prior chance slightly, so it never flatters the posterior.
            before = 1 - (1 - group["p_active_prior"]).prod()
            rows.append((label, list(group["gene"]), list(display_names(group)), covered.mean(), before))
    groups = pd.DataFrame(rows, columns=columns).sort_values(
        "p_any_active", ascending=False, ignore_index=True
    )
    return groups if "class" in table else groups.drop(columns="class")


def display_names(genes: pd.DataFrame) -> pd.Series:
    """Each row's symbol; its identifier if it has none; both if another row's probe has that symbol too."""
    names = genes["symbol"].mask(genes["symbol"] == "", genes["gene"])
    shared = (genes["gene"].groupby(names).transform("nunique") > 1) & (names != genes["gene"])
    return names.mask(shared, names + " [" + genes["gene"].astype(str) + "]")
