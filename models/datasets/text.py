"""Small tables of text."""

from pathlib import Path

import pandas as pd


def read_table(path: str | Path, header: bool = True) -> pd.DataFrame:
    """A small delimited table as text, with "" in empty cells. Without a header, columns are 0, 1, ..."""
    separator = "," if ".csv" in Path(path).suffixes else "\t"
    return pd.read_csv(
        path, sep=separator, header=0 if header else None, dtype=str, keep_default_na=False, comment="#"
    )
