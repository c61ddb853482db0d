"""``litbayes COMMAND ...``, the same as ``python -m models.COMMAND ...``."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from models import __version__
from models.command import Parser

COMMANDS = {
    "fit": "fit a model, cross-validate it and write a report",
    "predict": "classify new samples with a saved model",
    "compare": "compare gene selectors and classifiers on shared splits",
    "rank": "rank genes by their relevance to a keyword",
    "reproduce": "repeat one of the five papers",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="litbayes",
        description="\n".join(f"{name:<10} {purpose}" for name, purpose in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"litbayes {__version__}")
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="see litbayes COMMAND --help")
    arguments = parser.parse_args(argv)
    return int(import_module(f"models.{arguments.command}").main(arguments.options))


if __name__ == "__main__":
    sys.exit(main())
