"""New data's gene names to a model's, wherever only one gene can be meant."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from models.errors import examples

_PROBE_SUFFIX = re.compile(r"(\.[A-Z])?\.AT$")
_ACCESSION_PROBE = re.compile(r"([A-Z]{1,2}\d{5,6})\.(?:.*\.)?AT")
_VERSIONED = re.compile(r"(ENS[A-Z]*\d{10,11}|[NX][MR]\.\d{6,9})(?:\.\d+)?")


def listing(names: Iterable[object], limit: int = 5) -> str:
    """A few names, to end a sentence."""
    return examples(names, limit).removesuffix(".") + "."


@dataclass(frozen=True)
class Matching:
    """Which of the data's columns are which of the model's input genes."""

    renamed: dict[str, str] = field(default_factory=dict)
    set_aside: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    other_platform: bool = False  # most matches are through symbols

    def apply(self, expression: pd.DataFrame) -> pd.DataFrame:
        expression = expression.drop(columns=self.set_aside) if self.set_aside else expression
        return expression.rename(columns=self.renamed) if self.renamed else expression


def match_genes(
    given: pd.Index,
    known: pd.Index,
    *,
    symbols: Callable[[], tuple[Mapping[str, str], Mapping[str, str]]],
    repeated: Sequence[str] = (),
) -> Matching:
    """Match exact names first, then other spellings, then other identifiers of the same gene.

    ``symbols`` gives what is known of the symbols of ``given`` and ``known``; it is called only if needed.
    ``repeated`` are the identifiers that the data repeat, and that were numbered on reading.
    """
    if given.equals(known):
        return Matching()
    pairs = {name: name for name in given.intersection(known, sort=False).tolist()}
    notes, other_platform = [], False
    if len(pairs) < min(len(given), len(known)):
        new, old = given.tolist(), known.tolist()
        spelled = _by_spelling(new, old, pairs)
        pairs |= spelled
        resolved = _by_gene(new, old, pairs, *symbols()) if len(pairs) < min(len(new), len(old)) else {}
        other_platform = len(resolved) > len(pairs)
        pairs |= resolved
        notes = [
            f"Matched {len(found):,} genes {how}: {listing((f'{a} as {b}' for a, b in found.items()), 3)}"
            for how, found in [("spelled another way", spelled), ("through their symbols", resolved)]
            if found
        ]
    if set_aside := _doubtful_repeats(given, known, pairs, repeated):
        notes.append(
            f"Treated {len(set_aside):,} genes as missing, because their identifier is repeated and their "
            f"number or order differs from the training data's: {listing(set_aside)}"
        )
    return Matching({new: old for new, old in pairs.items() if new != old}, set_aside, notes, other_platform)


def _one_to_one(new: Mapping[str, str], old: Mapping[str, str], taken: Mapping[str, str]) -> dict[str, str]:
    """Pair the names not yet taken whose key no other name on either side has."""
    new_counts, old_counts, used = Counter(new.values()), Counter(old.values()), set(taken.values())
    owner = {key: name for name, key in old.items() if key and old_counts[key] == 1 and name not in used}
    return {
        name: owner[key]
        for name, key in new.items()
        if key in owner and new_counts[key] == 1 and name not in taken
    }


def _by_spelling(new: list[str], old: list[str], taken: dict[str, str]) -> dict[str, str]:
    from models.literature.spellings import key_of, unwrapped

    def plain(key: str) -> str:
        return key

    def unversioned(key: str) -> str:
        return match[1] if (match := _VERSIONED.fullmatch(key)) else ""

    def without_suffix(key: str) -> str:
        return match[1] if (match := _ACCESSION_PROBE.fullmatch(key)) else _PROBE_SUFFIX.sub("", key)

    def bare(key: str) -> str:
        return next(iter(unwrapped(key)), key)

    def keys(names: list[str], form: Callable[[str], str]) -> dict[str, str]:
        # A repeat's number stays apart: R's TP53.2 is the third TP53, and TP53#2 the second.
        parts = ((name, *name.partition("#")) for name in names)
        return {
            name: (key := form(key_of(stem))) and key + mark + number for name, stem, mark, number in parts
        }

    # Only one side loses its suffix at a time, since M27891_at and M27891_s_at are different probes.
    forms = [(plain, plain), (unversioned, unversioned)]
    forms += [pair for form in (without_suffix, bare) for pair in [(form, plain), (plain, form)]]
    found: dict[str, str] = {}
    for new_form, old_form in forms:
        if len(taken) + len(found) < min(len(new), len(old)):
            found |= _one_to_one(keys(new, new_form), keys(old, old_form), taken | found)
    return found


def _by_gene(
    new: list[str],
    old: list[str],
    taken: dict[str, str],
    new_symbols: Mapping[str, str],
    old_symbols: Mapping[str, str],
) -> dict[str, str]:
    from models.literature import gene_symbols

    ours = dict(zip(new, map(str.upper, gene_symbols(new, symbols=new_symbols)), strict=True))
    theirs = dict(zip(old, map(str.upper, gene_symbols(old, symbols=old_symbols)), strict=True))
    found = _one_to_one(ours, theirs, taken)
    if len(taken) < min(len(new), len(old)) / 2:
        return found
    # On the training platform another identifier is another probe, unless it is the gene's present symbol.
    return {name: other for name, other in found.items() if ours[name] in (name.upper(), other.upper())}


def _doubtful_repeats(
    given: pd.Index, known: pd.Index, pairs: dict[str, str], repeated: Sequence[str]
) -> list[str]:
    """Repeats are numbered in file order, so a number means the same only in a file of the same order."""
    if not len(repeated):
        return []
    matched = [name for name in given.tolist() if name in pairs]
    same_order = pd.Index(known.get_indexer([pairs[name] for name in matched])).is_monotonic_increasing
    new_counts, old_counts = (Counter(name.partition("#")[0] for name in side) for side in (given, known))
    stems = set(repeated)
    return [
        name
        for name in matched
        if (stem := name.partition("#")[0]) in stems
        and not (same_order and new_counts[stem] == old_counts[pairs[name].partition("#")[0]])
    ]
