"""Build an index from NCBI's own files, or from a user's text about genes."""

import csv
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from models.datasets.vocabulary import key
from models.errors import InputError, examples
from models.files import staged
from models.literature import tables
from models.literature.build import write_index
from models.literature.identifiers import resolve
from models.literature.index import HUMAN, links, open_index
from models.progress import progress_bar

# Columns are taken by position, because NCBI has renamed headers and added columns at the end.
_LAYOUTS = {
    "gene_info": {2: "symbol", 3: "locus", 4: "aliases", 5: "xrefs", 8: "name", 9: "type", 13: "other_names"},
    "gene2pubmed": {2: "pmid"},
    "gene2go": {4: "qualifier", 5: "text"},
    "generifs_basic": {4: "text"},
    "gene_summary": {3: "text"},
}
_FROM_NCBI = ["gene name", "other name", "GO"]
_XREF = r"(?:Ensembl|FLYBASE|WormBase|TAIR|Araport):([^|]+)"


def build_index(
    out: Path,
    *,
    gene_info: Path | None = None,
    gene2pubmed: Path | None = None,
    gene2go: Path | None = None,
    text: Path | None = None,
    taxon: int = HUMAN,
) -> None:
    """Write an index of one species to a folder.

    With ``text`` it ranks by latent semantic indexing of that text alone; otherwise by annotation spread
    along co-citation. A human index keeps the bundled probes, accessions and disease annotation, which
    NCBI's files lack.
    """
    if text is None and not (gene_info and gene2pubmed and gene2go):
        raise InputError("building an index needs --gene-info, --gene2pubmed and --gene2go, or else --text")
    if gene_info is None and taxon != HUMAN:
        raise InputError("an index of another species needs --gene-info")
    for path in filter(None, [gene_info, gene2pubmed, gene2go, text]):
        tables.existing_file(path)
    with staged(out) as scratch:
        genes, identifiers, names = _genes(gene_info, taxon)
        citations = pd.DataFrame({"gene_id": [], "pmid": []})
        if gene2pubmed:
            citations = _read(gene2pubmed, "gene2pubmed", taxon)
            genes = genes.drop(columns="papers", errors="ignore")

        def write(annotations: pd.DataFrame, *, latent: bool = False) -> None:
            write_index(
                scratch,
                taxon=taxon,
                genes=genes,
                identifiers=identifiers,
                annotations=annotations,
                citations=citations,
                latent=latent,
            )

        if text is None:
            assert gene2go is not None
            terms = _read(gene2go, "gene2go", taxon)
            terms = terms[~terms["qualifier"].str.startswith("NOT")].assign(source="GO")
            write(pd.concat([names, terms, *([_bundled_diseases()] if taxon == HUMAN else [])]))
        elif layout := _text_layout(text):
            write(_read(text, layout, taxon).assign(source=layout), latent=True)
        elif gene_info:
            write(names)  # an index of the names alone, to look up the table's genes in
            write(_text_table(text, scratch), latent=True)
        else:
            write(_text_table(text, None), latent=True)


def _read(path: Path, layout: str, taxon: int) -> pd.DataFrame:
    """One species' rows. The files cover every species, so they are read in pieces."""
    columns = {0: "taxon", 1: "gene_id", **_LAYOUTS[layout]}
    numbers = {
        position: np.int64 for position, name in columns.items() if name in ("taxon", "gene_id", "pmid")
    }
    kept = []
    try:
        header = _header(path)
        if not header[0].lower().startswith("#tax") or (layout == "gene2go") != ("GO_ID" in header):
            raise ValueError(f"its first line is {examples(header)}")
        with (
            progress_bar(path.name, None, unit="rows") as bar,
            pd.read_csv(
                path,
                sep="\t",
                header=None,
                skiprows=1,
                usecols=list(columns),
                dtype=dict.fromkeys(columns, str) | numbers,
                quoting=csv.QUOTE_NONE,
                na_filter=False,
                encoding_errors="replace",
                chunksize=500_000,
            ) as pieces,
        ):
            for piece in pieces:
                kept.append(piece[piece[0] == taxon])
                bar.update(len(piece))
    except (ValueError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is not a whole NCBI {layout} file: {' '.join(str(error).split())}"
        ) from error
    rows = pd.concat(kept).rename(columns=columns).replace("-", "")
    if rows.empty:
        raise InputError(f"{path} has no row for taxon {taxon}; set --taxon to the species' NCBI taxonomy id")
    return rows


def _header(path: Path) -> list[str]:
    return list(
        pd.read_csv(path, sep="\t", nrows=0, quoting=csv.QUOTE_NONE, encoding_errors="replace").columns
    )


def _text_layout(path: Path) -> str | None:
    try:
        header = _header(path)
    except (ValueError, EOFError, zlib.error):
        return None
    if not header[0].lower().startswith("#tax"):
        return None
    return "generifs_basic" if "GeneRIF text" in header else "gene_summary"


def _genes(gene_info: Path | None, taxon: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The genes, their other identifiers, and their names as annotation."""
    if gene_info is None:
        return open_index().genes.to_pandas(), _bundled_identifiers(), pd.DataFrame()
    info = _read(gene_info, "gene_info", taxon).query("symbol != 'NEWENTRY'")

    def pairs(values: pd.Series, name: str) -> pd.DataFrame:
        return pd.DataFrame({"gene_id": info["gene_id"], name: values}).explode(name).dropna()

    others = [info["aliases"].str.split("|"), info["locus"], info["xrefs"].str.findall(_XREF)]
    identifiers = [pairs(values, "identifier") for values in others]
    names = [
        pairs(info["name"], "text").assign(source="gene name"),
        pairs(info["other_names"].str.split("|"), "text").assign(source="other name"),
    ]
    if taxon == HUMAN:
        identifiers.append(_bundled_identifiers())
    return info[["gene_id", "symbol", "name", "type"]], pd.concat(identifiers), pd.concat(names)


def _bundled_identifiers() -> pd.DataFrame:
    bundled = open_index()
    rows = bundled.identifiers["gene"].to_numpy()
    gene_ids = np.where(rows >= 0, bundled.genes["gene_id"].to_numpy()[rows], 0)
    return pd.DataFrame({"gene_id": gene_ids, "identifier": bundled.identifiers["key"].to_pandas()})


def _bundled_diseases() -> pd.DataFrame:
    bundled = open_index()
    position, rows = links(bundled.annotations["genes"])
    table = bundled.annotations.select(["source", "text"]).take(position).to_pandas()
    table["gene_id"] = bundled.genes["gene_id"].to_numpy()[rows]
    return table[~table["source"].isin(_FROM_NCBI)]


def _text_table(path: Path, folder: Path | None) -> pd.DataFrame:
    table, _ = tables.read_gene_table(path)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs two columns: a gene, and text about it")
    column = tables.find_column(table, [*tables.ID_COLUMNS, *tables.SYMBOL_COLUMNS]) or table.columns[0]
    texts = max((name for name in table if name != column), key=lambda name: table[name].str.len().sum())
    index = open_index(folder)
    declared = key(column) in (*tables.ENTREZ_COLUMNS, "geneid")
    found = resolve(index, tuple(table[column].tolist()), (), (), declared)
    if np.mean(found.genes >= 0) < 0.5:
        reason = found.foreign or f"it has {examples(table[column][found.genes < 0][:6])}"
        raise InputError(f"most genes of {path} are unknown in taxon {index.taxon}: {reason}")
    gene_ids = index.genes["gene_id"].to_numpy()[found.genes]
    return pd.DataFrame({"gene_id": gene_ids, "source": path.name, "text": table[texts]})[found.genes >= 0]
