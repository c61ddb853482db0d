"""The error that a user can fix."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad data or settings. The message is one line that names the cause and, where known, the fix."""


def check_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices, listing the valid ones."""
    valid = list(choices)
    if value not in valid:
        raise InputError(f"unknown {what} {value!r}; choose from {', '.join(map(str, valid))}")


def examples(names: Iterable[object], limit: int = 5) -> str:
    """The first few names, for a message."""
    shown = [str(name) for name in names]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")
