"""Compare gene selectors and classifiers on shared splits, and write a report."""

import argparse
import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from models.command import Parser, at_least, comma_list, execute
from models.data_options import add_data_options, reading_options

_WHERE_IT_RUNS = ("jobs", "scheduler", "out")


def _folds(text: str) -> int | str:
    return "loo" if text.lower() == "loo" else at_least(2)(text)


def _share(text: str) -> float:
    """``0.8``, ``80``, ``80%`` and ``80/20`` all mean the same."""
    train, _, test = text.replace("%", "").partition("/")
    try:
        return float(train) / (float(train) + float(test) if test else 100 if float(train) >= 1 else 1)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"expected a split such as 80/20, not {text!r}") from None


def _parser() -> tuple[Parser, list[str]]:
    """The parser, and the options that go to ``compare_models`` as they are."""
    parser = Parser(
        prog="python -m models.compare",
        description=__doc__,
        epilog="Bundled studies and study folders are separate data sets; simulated:NAME is Dettling's "
        "simulation built on one. Other files together make one data set, unless --studies is given.",
    )
    add_data_options(parser, default_data="golub")
    grid, testing, running = (
        parser.add_argument_group(name).add_argument for name in ("grid", "testing", "running")
    )
    actions = [
        grid("--models", metavar="A,B", help="classifiers (default: ridge,svm,logitboost)"),
        grid("--select", metavar="A,B", help="gene selectors (default: t-test with --genes, else none)"),
        grid(
            "--genes",
            metavar="N,N",
            help="gene counts, all, or tune for an inner loop (default: 200 with --select)",
        ),
        grid("--adjust", metavar="A,B", help="annotation columns that anova-adjusted allows for"),
        grid("--lab", metavar="COLUMN", help="the random factor of anova-mixed (default: the pooled study)"),
        grid("--prior", help="lsbgg's prior: a bundled name, a prior file or a ranking file"),
        grid("--transform", metavar="NAME", help="auto (default), none, log, counts, rank or dettling"),
        grid("--positive", metavar="CLASS", help="the class whose sensitivity is reported"),
        testing("--cv", type=_folds, metavar="K", help="folds, or loo for leave-one-out (default: 10)"),
        testing("--repeats", type=at_least(1), metavar="R", help="fresh shuffles (default: 1)"),
        testing("--split", type=_share, metavar="80/20", help="one train/test split for each repeat"),
        testing("--folds", metavar="COLUMN", help="hold out each value of this column in turn"),
        testing("--test-on", metavar="VALUE", help="hold out only this value of --folds"),
        testing(
            "--groups", metavar="COLUMN", help="keep samples that share a value, such as a patient, together"
        ),
        testing("--studies", choices=["separate", "pooled", "transfer"], help="how to use several data sets"),
        testing(
            "--metric",
            help="ranks the methods: balanced_accuracy (default), accuracy, auc, log_loss or brier",
        ),
        testing(
            "--permutations",
            type=at_least(0),
            metavar="N",
            help="repeat the grid on N shuffles of the labels",
        ),
        testing(
            "--also-select-before-splitting",
            action="store_true",
            help="also choose genes on all samples, which flatters, and show that beside the honest score",
        ),
        running("--seed", type=at_least(0), default=0, help="default: 0"),
        running("--jobs", type=at_least(1), metavar="N", help="processes (default: one for each core)"),
        running("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead"),
    ]
    running(
        "--out", type=Path, metavar="FOLDER", help="default: under reports/; the same command resumes there"
    )
    return parser, [action.dest for action in actions]


def _datasets(arguments: argparse.Namespace) -> list[Any]:
    from models.datasets import BUNDLED
    from models.workflows.grid_sources import SIMULATED, read_source, read_studies

    sources = [
        part for item in arguments.data for part in ([item] if Path(item).exists() else comma_list(item))
    ]
    options = reading_options(arguments)
    whole = (item.lower() in BUNDLED or item.startswith(SIMULATED) or Path(item).is_dir() for item in sources)
    if not (arguments.studies or any(whole)):
        return [read_source(sources, **options)]
    return read_studies(sources, arguments.seed, **options)


def _default_folder(arguments: argparse.Namespace, datasets: list[Any]) -> Path:
    """The same command on the same data finds its folder again, and no other overwrites it."""
    import joblib

    settings = sorted(
        (name, str(value)) for name, value in vars(arguments).items() if name not in _WHERE_IT_RUNS
    )
    content = joblib.hash(
        [(each.X.to_numpy(), None if each.y is None else list(each.y)) for each in datasets]
    )
    return Path("reports") / f"compare-{hashlib.sha256(f'{settings}{content}'.encode()).hexdigest()[:8]}"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. The status is 1 if a method failed, though the rest are still reported."""
    parser, passed_on = _parser()
    failed: list[object] = []

    def job(arguments: argparse.Namespace) -> None:
        from models.workflows.compare import compare_models

        datasets = _datasets(arguments)
        out = arguments.out or _default_folder(arguments, datasets)
        given = {name: value for name in passed_on if (value := getattr(arguments, name)) is not None}
        result = compare_models(datasets, out=out, **given)
        if reused := sum(outcome.reused for outcome in result.outcomes):
            print(f"Reused {reused:,} finished fits from {out}")
        print(f"{result}\nReport: {out / 'report.html'}")
        failed.extend(outcome for outcome in result.outcomes if outcome.error)

    return execute(parser, job, argv) or int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
