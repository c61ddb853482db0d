"""Write an index from tables of genes, identifiers, annotation and papers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from models.datasets.frames import among
from models.files import write_json
from models.literature.cocitation import MAX_GENES_PER_PAPER
from models.literature.index import AMBIGUOUS, FORMAT, find_rows
from models.literature.spellings import key_of
from models.literature.words import split_words, stem


def write_index(
    folder: Path,
    *,
    taxon: int,
    genes: pd.DataFrame,
    identifiers: pd.DataFrame,
    annotations: pd.DataFrame,
    citations: pd.DataFrame,
    latent: bool = False,
) -> None:
    """Write an index into an existing folder. Rows about genes that ``genes`` lacks are dropped.

    Parameters
    ----------
    genes : DataFrame
        ``gene_id``, ``symbol``, ``name``; optionally NCBI's ``type``, and ``papers`` (else they are counted).
    identifiers : DataFrame
        ``gene_id``, ``identifier``: any other name of the gene. A ``gene_id`` of 0 marks it ambiguous.
    annotations : DataFrame
        ``gene_id``, ``source``, ``text``.
    citations : DataFrame
        ``gene_id``, ``pmid``.
    latent : bool
        Rank by latent semantic indexing of the annotation instead of by co-citation.
    """
    if "type" in genes:
        # Regions are not genes, and a mapped trait that shares a gene's symbol (HBD) would make it ambiguous.
        namesake = genes["symbol"].duplicated(keep=False) & (genes["type"] == "unknown")
        genes = genes[~namesake & (genes["type"] != "biological-region")]
    genes = genes.drop_duplicates("gene_id").sort_values("gene_id", ignore_index=True)
    gene_ids = genes["gene_id"].to_numpy(np.int64)

    def by_row(table: pd.DataFrame) -> pd.DataFrame:
        rows = find_rows(gene_ids, table["gene_id"].to_numpy(np.int64))
        return table.assign(gene=np.where(table["gene_id"] == 0, AMBIGUOUS, rows).astype(np.int32))

    annotations = by_row(annotations).query("gene >= 0 and text != ''").drop_duplicates(["gene", "text"])
    citations = by_row(citations).query("gene >= 0").drop_duplicates(["pmid", "gene"])
    if "papers" not in genes:
        genes["papers"] = np.bincount(citations["gene"], minlength=len(genes))
    focused = citations[citations.groupby("pmid")["gene"].transform("size").between(2, MAX_GENES_PER_PAPER)]

    _write(folder / "genes.parquet", pa.table(dict(genes[["gene_id", "symbol", "name", "papers"]].items())))
    _write(folder / "identifiers.parquet", _keys(genes, by_row(identifiers)))
    texts = _gene_lists(annotations, ["source", "text"])
    _write(folder / "annotations.parquet", texts)
    _write(folder / "vocabulary.parquet", _vocabulary(texts["text"].to_pylist()))
    # Sorted, papers on the same genes are neighbours and take little room.
    papers = sorted(_gene_lists(focused, ["pmid"])["genes"].to_pylist())
    _write(folder / "papers.parquet", pa.table({"genes": pa.array(papers, pa.list_(pa.int32()))}))
    if latent:
        from models.literature.latent import write_factors

        write_factors(folder, texts)
    method = "latent" if latent else "co-citation"
    write_json({"format": FORMAT, "taxon": taxon, "method": method}, folder / "index.json")


def _keys(genes: pd.DataFrame, identifiers: pd.DataFrame) -> Any:
    """One gene per key. A current symbol outranks any other name; a key that is still shared is ambiguous."""
    current = pd.DataFrame({"key": genes["symbol"].map(key_of), "gene": genes.index})
    others = identifiers.assign(key=identifiers["identifier"].map(key_of))[["key", "gene"]]
    others = others[
        ~among(others["key"], current["key"]) & ((others["gene"] >= 0) | (others["gene"] == AMBIGUOUS))
    ]
    keys = pd.concat([current, others]).drop_duplicates()
    keys.loc[keys.duplicated("key", keep=False), "gene"] = AMBIGUOUS
    keys = keys[keys["key"].str.contains("[A-Z]")].drop_duplicates().sort_values("key")
    return pa.table({"key": pa.array(keys["key"], pa.string()), "gene": pa.array(keys["gene"], pa.int32())})


def _gene_lists(table: pd.DataFrame, by: list[str]) -> Any:
    ordered = table.sort_values([*by, "gene"])
    starts = np.flatnonzero(~ordered.duplicated(by))
    lists = pa.ListArray.from_arrays(np.append(starts, len(ordered)), pa.array(ordered["gene"], pa.int32()))
    return pa.table({**{name: pa.array(ordered[name].iloc[starts]) for name in by}, "genes": lists})


def _vocabulary(texts: list[str]) -> Any:
    words = sorted({word for text in texts for word in split_words(text)})
    return pa.table({"word": words, "stem": list(map(stem, words))})


def _write(path: Path, table: Any) -> None:
    sorted_text = dict.fromkeys(
        {"key", "word", "stem", "symbol"} & set(table.column_names), "DELTA_BYTE_ARRAY"
    )
    rising = dict.fromkeys({"gene_id"} & set(table.column_names), "DELTA_BINARY_PACKED")
    pq.write_table(
        table,
        path,
        compression="zstd",
        compression_level=19 if table.nbytes < 50e6 else 3,
        use_dictionary=["source"],
        column_encoding=sorted_text | rising,
        data_page_size=1 << 25,
        max_rows_per_page=1 << 24,
        write_statistics=False,
    )
