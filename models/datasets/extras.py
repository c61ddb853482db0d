"""Libraries that only some formats need."""

from importlib import import_module
from pathlib import Path
from typing import Any

from models.errors import InputError


def import_extra(module: str, extra: str, path: Path) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"reading {path} needs the {extra} extra: pip install 'litbayes[{extra}]'"
        ) from error
