"""Delete each Hastings, Jacobian and prior term from a copy of the sweep, and see whether a test notices.

Every copy is compiled afresh, so this takes about half a minute for each row.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TEST = "tests/inference/test_invariance.py::test_the_moves_keep_the_prior"


class Mutation(NamedTuple):
    term: str
    module: str
    original: str
    replacement: str = "pass"
    prior: str = "gdp"  # the case of the test that must fail


MUTATIONS = [
    Mutation(
        "birth and death: the urn's chance",
        "gene_moves",
        "float = tuning.log_chance[row, gene]",
        "float = -log(5.0)",
    ),
    Mutation(
        "birth and death: the density of the new value",
        "gene_moves",
        "log_proposal -= log(4 * _birth_range(target) * abs(raw) * math.sqrt(abs(raw)))",
    ),
    Mutation("birth and death: the choice of who dies", "gene_moves", " - log(float(n_after))", ""),
    Mutation(
        "birth, death, swap and hold: the inactive mass",
        "gene_moves",
        "(scale * scales.below[gene])",
        "scale",
    ),
    Mutation(
        "swap: the urn's chances",
        "gene_moves",
        "log_ratio += tuning.log_chance[row, giver] - tuning.log_chance[row, heir]",
    ),
    Mutation("hop: the uniform's density", "gene_moves", " + log(width)", "", "hops"),
    Mutation("polish: the Jacobian", "gene_moves", "log_ratio = log_factor", "log_ratio = 0.0"),
    Mutation(
        "polish: the multiplier's prior",
        "gene_moves",
        "log_ratio += (multiplier**2 - new_multiplier**2) / 2",
        prior="horseshoe",
    ),
    Mutation("polish: staying active", "gene_moves", "target.threshold <= abs(raw) <=", "abs(raw) <="),
    Mutation(
        "nudge: staying inactive",
        "gene_moves",
        "log_step(target, rng)\n        if max(abs(old), abs(new)) <",
        "log_step(target, rng)\n        if abs(old) <",
        "normal",
    ),
    Mutation(
        "hold: the inactive genes' F_new / F_old",
        "hyper_moves",
        "len(state.raw) * log_all_inactive(scales)",
        "0.0",
    ),
    Mutation(
        "hold: the bound's normalising constant",
        "hyper_moves",
        "log(below[gene] / within[gene])",
        "log(below[gene])",
    ),
    Mutation(
        "hold and stretch: rescaling the quantiles",
        "hyper_moves",
        "probability * new_mass[gene] / mass[gene]",
        "probability",
    ),
    Mutation(
        "stretch: the hyperprior",
        "hyper_moves",
        "log_hyperprior(target, new) - log_hyperprior(target, old)",
        "0.0",
    ),
    Mutation(
        "lift: the Jacobian",
        "total_move",
        "log_ratio += log(squeeze * (new_size / size) ** 2)",
        prior="lifts",
    ),
    Mutation(
        "lift: the bound's normalising constant",
        "total_move",
        "log_ratio += len(state.raw) * _log_bound_ratio(state)",
        prior="lifts",
    ),
    Mutation(
        "lift: the hyperprior",
        "total_move",
        "log_hyperprior(target, new) - log_hyperprior(target, old)",
        "0.0",
    ),
    Mutation("columns: the pull towards zero", "normal_moves", "math.sqrt(1 - step * step) * old", "old"),
    Mutation("background: the Jacobian", "normal_moves", "log_ratio -= count * step"),
    Mutation(
        "cutpoints: the prior",
        "normal_moves",
        "log_ratio += (cuts[cut] ** 2 - (cuts[cut] + step) ** 2) / (2 * target.cutpoint_sd**2)",
    ),
]


def outcome(mutation: Mutation) -> str:
    """Whether the test passes, fails on its statistics, or breaks in some other way."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("models", "tests"):
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        path = copy / "models" / "inference" / "sweep" / f"{mutation.module}.py"
        source = path.read_text()
        if mutation.original and source.count(mutation.original) != 1:
            return "not found once in the source"
        path.write_text(source.replace(mutation.original, mutation.replacement))
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", f"{TEST}[{mutation.prior}]"]
        result = subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return "passes"
    return (
        "fails" if "in assert_same_means" in result.stdout and "AssertionError" in result.stdout else "breaks"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the rows whose name contains this")
    only = parser.parse_args().only
    control = Mutation("nothing", "kernel", "", "")
    print("| deleted | test case | the test |\n|---|---|---|")
    surprises = 0
    for mutation in [control, *MUTATIONS]:
        if only in mutation.term:
            result = outcome(mutation)
            surprises += result != ("passes" if mutation is control else "fails")
            print(f"| {mutation.term} | {mutation.prior} | {result} |", flush=True)
    return int(surprises > 0)


if __name__ == "__main__":
    sys.exit(main())
