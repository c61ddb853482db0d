"""The five papers, repeated. Each module's ``report`` turns a ``Run`` into a ``Page``."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from models.errors import check_choice

PAPERS = {
    "lsbgg": "Madahian et al. 2015",
    "blr": "Avali, Cooper and Gopalakrishnan 2014",
    "classifiers": "Cosgaya 2006",
    "boosting": "Dettling and Buehlmann 2003",
    "networks": "Zheng, George and Narasimhan 2003",
}


def reproduce(
    paper: str,
    *,
    studies: str | Path | None = None,
    quick: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    say: Callable[[str], object] = lambda _: None,
) -> Path:
    """Repeat a paper, and return the path of its report.

    Parameters
    ----------
    paper : str
        A key of ``PAPERS``.
    studies : path, optional
        A folder of study folders, which are found by name. Without it, only bundled studies are used.
    quick : bool, default=False
        A trial on few genes and folds. The report says that its figures mean little.
    seed, jobs
        The numbers depend on the seed, but not on the number of processes.
    out : path, optional
        The folder for ``PAPER.html``; by default a new one under ``reports/``.
    say : callable
        Receives each of the paper's claims with its verdict.
    """
    from models.files import staged_file, unused_folder
    from models.report.page import render
    from models.workflows.reproductions.run import Run

    check_choice("paper", paper, PAPERS)
    script = import_module(f"{__name__}.{paper}")
    run = Run(script.FOLDERS, None if studies is None else Path(studies), quick, seed, jobs)
    path = Path(out or unused_folder(f"reproduce-{paper}")) / f"{paper}.html"
    with staged_file(path) as scratch:
        page = script.report(run)
        html = render("reproduction.html", title=page.title, page=page, run=run, paper=paper)
        scratch.write_text(html, encoding="utf-8")
    for claim in page.claims:
        say(f"{claim.published} [{claim.verdict}] {claim.found}")
    return path
