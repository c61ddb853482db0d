"""CLS (GenePattern, GSEA): classes in the order of the samples."""

import re

from models.datasets.lines import Lines
from models.errors import InputError, examples


def recognises(lines: Lines) -> bool:
    first = lines.peek(1)[0][1]
    return lines.source.lower().endswith((".cls", ".cls.gz")) or bool(re.fullmatch(r"\d+ +\d+ +1\s*", first))


def read(lines: Lines) -> tuple[list[str], list[str]]:
    """The class of each sample, and notes."""
    source, (number, line) = lines.source, next(lines)
    if line.strip().casefold() == "#numeric":
        raise InputError(f"{source} holds a continuous phenotype; supply classes")
    sizes = line.split()
    if len(sizes) < 2 or not all(map(str.isdecimal, sizes)):
        raise InputError(
            f"{source}, line {number}: expected the numbers of samples and classes, as in '38 2 1'"
        )
    rest = [text.strip() for _, text in lines]
    names = rest.pop(0)[1:].split() if rest and rest[0].startswith("#") else []
    codes = " ".join(rest).split()
    if len(codes) != int(sizes[0]):
        raise InputError(
            f"{source}, line {number}: {sizes[0]} samples are declared, but {len(codes)} labels follow"
        )
    if not names or {code.casefold() for code in codes} <= {name.casefold() for name in names}:
        return codes, []
    seen = list(dict.fromkeys(codes))
    order = seen
    if all(map(str.isdecimal, seen)):
        from_zero = max(map(int, seen)) < len(names)
        order = [str(code) for code in range(len(names))] if from_zero else sorted(seen, key=int)
    if len(order) != len(names) or not set(seen) <= set(order):
        raise InputError(
            f"{source} names {len(names)} classes ({examples(names)}) but uses {examples(seen, 9)}"
        )
    meaning = dict(zip(order, names, strict=True))
    notes = []
    if order[: len(seen)] != seen:
        key = ", ".join(f"{code} is {name}" for code, name in meaning.items())
        notes.append(f"In {source}, {key}: codes go by number, not by order of appearance as in GSEA.")
    return [meaning[code] for code in codes], notes
