"""What every command shares: argument types, and one line instead of a traceback for bad input."""

import argparse
import atexit
import gc
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from models.errors import InputError


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are a single line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see --help)\n")


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def at_least(minimum: int) -> Callable[[str], int]:
    """An argument type for whole numbers from ``minimum`` up."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"expected a whole number of at least {minimum}, not {text!r}")
        return int(text)

    return whole_number


def execute(parser: Parser, job: Callable[[argparse.Namespace], object], argv: Sequence[str] | None) -> int:
    """Parse the arguments, run the job and return the exit status."""
    arguments = parser.parse_args(argv)
    atexit.register(gc.freeze)  # else Python spends half a second searching the libraries for garbage
    try:
        job(arguments)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted; earlier results are untouched", file=sys.stderr)
        return 130
    return 0
