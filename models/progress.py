"""Progress bars, in a terminal or a notebook."""

from typing import Any


def progress_bar(label: str, total: int | None, *, show: bool = True, unit: str = "it") -> Any:
    """A tqdm bar that appears only once the work has lasted a second, and never in a log file."""
    from tqdm.auto import tqdm

    return tqdm(desc=label, total=total, unit=unit, delay=1, leave=False, disable=None if show else True)
