"""Reading expression data and labels into a :class:`Dataset`."""

from models.datasets.dataset import Dataset, carried_symbols
from models.datasets.frames import as_frame
from models.datasets.reading import load_dataset, read_chunks, read_dataset
from models.datasets.studies import BUNDLED

__all__ = ["BUNDLED", "Dataset", "as_frame", "carried_symbols", "load_dataset", "read_chunks", "read_dataset"]
