"""Repeat one of the five papers, and write a report of what agrees and what does not."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from models.command import Parser, at_least, execute
from models.workflows.reproductions import PAPERS, reproduce


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m models.reproduce", description=__doc__)
    add = parser.add_argument
    add("paper", type=str.lower, choices=PAPERS, help="; ".join(f"{a}: {b}" for a, b in PAPERS.items()))
    add("--studies", type=Path, metavar="FOLDER", help="a folder of study folders, such as beer2002")
    add("--quick", action="store_true", help="a trial on few genes and folds, whose figures mean little")
    add("--seed", type=at_least(0), default=0, help="default: 0")
    add("--jobs", type=at_least(1), metavar="N", help="processes (default: one for each core)")
    add("--out", type=Path, metavar="FOLDER", help="where PAPER.html goes (default: new, under reports/)")

    def job(arguments: argparse.Namespace) -> None:
        print(f"Report: {reproduce(**vars(arguments), say=print)}")

    return execute(parser, job, argv)


if __name__ == "__main__":
    sys.exit(main())
