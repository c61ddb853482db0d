"""The folder of one analysis: what may be replaced in it, and what a new run removes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from models.errors import InputError
from models.files import staged


def _check(folder: Path, bayesian: bool) -> None:
    if (folder / "genes.csv").exists():
        with (folder / "genes.csv").open("rb") as file:
            if b",p_active," not in file.read(1000):
                raise InputError(
                    f"{folder} has a genes.csv that no fit wrote; choose another folder, to keep it"
                )
    if not bayesian and (folder / "model.nc").exists():
        raise InputError(f"{folder} holds a Bayesian model's results; choose another folder for a baseline")


@contextmanager
def results_folder(folder: Path, *, bayesian: bool) -> Iterator[Path]:
    """Yield a scratch folder whose files replace the results in ``folder`` if the block succeeds.

    Refuses at once a folder in which they would destroy a user's file, or sit beside another model's.
    """
    with staged(folder) as scratch:
        _check(folder, bayesian)
        yield scratch
        _check(folder, bayesian)  # a fit can take minutes, and the folder may have changed
        from models.report.fit import PLOTS

        optional = ["equation.csv", *(f"figures/{name}.pdf" for name in PLOTS)]
        stale = [name for name in optional if not (scratch / name).exists()]
    for name in stale:  # they would describe the model that was replaced
        (folder / name).unlink(missing_ok=True)
