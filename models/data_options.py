"""The options that say which data to read, shared by every command that reads data."""

import argparse
from typing import Any

from models.command import comma_list
from models.errors import InputError

_PASSED_ON = (
    "labels",
    "target",
    "where",
    "missing",
    "join_on",
    "join_key",
    "genes_in",
    "annotation",
    "decimal",
)


def add_data_options(parser: argparse.ArgumentParser, *, default_data: str | None) -> None:
    """Add ``--data`` and the reading options. Without a default, ``--data`` is required."""
    add = parser.add_argument_group("data").add_argument
    add(
        "--data",
        nargs="+",
        metavar="FILE",
        default=default_data and [default_data],
        required=default_data is None,
        help="a bundled study (golub, alon, alizadeh, west-nodal, nci60), a study folder, or expression files"
        + (f" (default: {default_data})" if default_data else ""),
    )
    add("--labels", nargs="+", metavar="FILE", help="sample annotation: a table, a GEO file or a CLS file")
    add("--target", metavar="COLUMN", help="the annotation column that holds the classes")
    add(
        "--where",
        action="append",
        metavar="COLUMN=A,B",
        help="keep only these samples; also != < <= > >=; repeat it to combine conditions",
    )
    add(
        "--rename",
        action="append",
        metavar="OLD,OLD=NEW",
        help="rename a class, or merge several; * stands for every class not named; may be repeated",
    )
    add("--missing", type=comma_list, metavar="A,B", help="classes that mean 'not known'; left out")
    add("--join-on", metavar="COLUMN", help="the column of --labels that names the samples or patients")
    add(
        "--join-key",
        metavar="N|REGEX",
        help="the part of a sample's name to look up in --labels: its first N characters (12 for TCGA "
        "patients) or what a regular expression matches",
    )
    add(
        "--genes-in", choices=["rows", "columns"], help="the layout of a table, where nothing else settles it"
    )
    add("--annotation", type=comma_list, metavar="A,B", help="columns of --data that are not expression")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where 1,234 is ambiguous")


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for ``read_dataset`` that were given: everything but ``data``."""
    options = {name: getattr(arguments, name) for name in _PASSED_ON}
    options["rename"] = _renamings(arguments.rename or []) or None
    return {name: value for name, value in options.items() if value is not None}


def _renamings(rules: list[str]) -> dict[str, str]:
    new_names: dict[str, str] = {}
    for rule in rules:
        old, _, new = rule.rpartition("=")
        if not comma_list(old) or not new.strip():
            raise InputError(f"--rename expects OLD=NEW or OLD,OLD=NEW, not {rule!r}")
        new_names |= dict.fromkeys(comma_list(old), new.strip())
    return new_names
