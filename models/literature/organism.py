"""Signs that gene names are not human. Most mouse symbols are human ones in another case."""

import re
from collections.abc import Sequence

from models.errors import examples

_FOREIGN = re.compile(
    r"ENS[A-Z]{3,4}[GT]\d{11}.*|MGP_.*"  # Ensembl, any other species
    r"|FBgn\d{7}|WBGene\d{8}|AT[1-5]G\d{5}|Y[A-P][LR]\d{3}[WC]"  # fly, worm, Arabidopsis, yeast
    r"|\w+\dRik|Gm\d{4,5}|RGD\d{7}|(?:zgc|si):.*",  # mouse, rat, zebrafish
    re.IGNORECASE,
)
_CAPITALISED = re.compile(r"(?!\w{3}-\d\d$)[A-Z]\d*[a-z][a-z0-9.|_ ()-]*")  # but not a date, Sep-02
_LOWER_CASE = re.compile(r"[a-z][a-z0-9.-]*")
_ONLY_HUMAN = re.compile(r"C[\dXY]+orf\d+|HLA[-.]\w+", re.IGNORECASE)


def foreign_sign(names: Sequence[str], known: Sequence[bool]) -> str | None:
    """Why the names look like another organism's, or None. ``known`` marks those that spell a human gene."""
    foreign = [name for name in names if _FOREIGN.fullmatch(name)]
    if len(foreign) > 0.01 * len(names):
        return f"{examples(foreign, 3)} are not human identifiers"
    matched = [name for name, found in zip(names, known, strict=True) if found]
    share = len(matched) / max(len(names), 1)
    if share < 0.2 or sum(bool(_ONLY_HUMAN.fullmatch(name)) for name in names) > 0.001 * len(names):
        return None
    capitalised = [name for name in matched if _CAPITALISED.fullmatch(name)]
    if len(capitalised) > len(matched) / 2:
        return f"{examples(capitalised, 3)} are written as mouse and rat symbols are, not in capitals"
    lower_case = [name for name in matched if _LOWER_CASE.fullmatch(name)]
    if len(lower_case) > len(matched) / 2 and share < 0.8:
        return f"{examples(lower_case, 3)} are written as zebrafish symbols are, and many are not human"
    return None
