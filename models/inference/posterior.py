"""What every inference method returns, and the rule for calling it converged."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from models.arrays import Floats
from models.inference.regression import ACTIVE

R_HAT, ESS, GENE_R_HAT, P_ACTIVE_ERROR = 1.01, 400, 1.05, 0.02


@dataclass
class Posterior:
    """Draws by variable, with axes (chain, draw, ...), and what is known of their quality.

    ``diagnostics`` holds JSON values: ``method``, ``converged`` (None if it was not judged), ``problems``
    as phrases, and the figures behind them.
    """

    draws: dict[str, Floats]
    log_likelihood: Floats  # (chain, draw), summed over the samples
    diagnostics: dict[str, Any] = field(default_factory=dict)
    gene_diagnostics: Floats | None = None  # R-hat, bulk ESS and the error of p_active, for each coefficient

    def judge(self, *, genes: bool = True) -> float:
        """Apply the convergence rule, and return about how many times longer a run must be to pass.

        The genes cost most to check; ``genes=False`` checks them only when all else passes.
        """
        from models.inference.diagnostics import diagnose

        unjudged = ("beta", "background", "eta", "lambda")
        scalars = {name: draws for name, draws in self.draws.items() if name not in unjudged}
        table = {}
        for name, draws in (scalars | {"log-likelihood": self.log_likelihood}).items():
            r_hat, ess, _ = diagnose(draws.reshape(*draws.shape[:2], -1))
            moves = np.ptp(draws) > 0  # the usual formula gives a constant the best possible ESS
            table[name] = {"r_hat": r_hat.max(), "ess_bulk": ess.min() if moves else 1.0}
        shortfalls = {}
        for name, row in table.items():
            shortfalls[f"R-hat of {name} is {row['r_hat']:.3f}, above {R_HAT}"] = (row["r_hat"] - 1) / (
                R_HAT - 1
            )
            shortfalls[f"ESS of {name} is {row['ess_bulk']:.0f}, below {ESS}"] = ESS / row["ess_bulk"]
        self.diagnostics["variables"] = table
        if "beta" in self.draws and self.draws["beta"].size and (genes or max(shortfalls.values()) <= 1):
            r_hat, ess, error = self.gene_diagnostics = diagnose(self.draws["beta"], ACTIVE)
            table["beta (worst gene)"] = {"r_hat": r_hat.max(), "ess_bulk": ess.min()}
            self.diagnostics["p_active_error"] = error.max()
            shortfalls[f"R-hat of a gene is {r_hat.max():.3f}, above {GENE_R_HAT}"] = (r_hat.max() - 1) / (
                GENE_R_HAT - 1
            )
            shortfalls[f"Monte Carlo error of a p_active is {error.max():.3f}, above {P_ACTIVE_ERROR}"] = (
                error.max() / P_ACTIVE_ERROR
            ) ** 2
        problems = [problem for problem, shortfall in shortfalls.items() if not shortfall <= 1]
        self.diagnostics |= {"converged": not problems, "problems": problems}
        return float(np.nan_to_num(list(shortfalls.values()), nan=np.inf).max())
