"""Rebuild the bundled human index from the source tables that README.md lists.

python -m priors.rebuild FOLDER
"""

import argparse
import csv
from pathlib import Path

import pandas as pd

from models.bundled import PRIORS
from models.files import staged
from models.literature.build import write_index
from models.literature.index import HUMAN


def rebuild(sources: Path, out: Path) -> None:
    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(sources / f"{name}.tsv.gz", sep="\t", quoting=csv.QUOTE_NONE, na_filter=False)

    def pairs(table: pd.DataFrame, column: str, name: str, *, split: bool = False) -> pd.DataFrame:
        table = table[table["gene_id"] != ""]
        values = table[column].str.split("|") if split else table[column]
        return pd.DataFrame({"gene_id": table["gene_id"].astype(int), name: values}).explode(name)

    genes = read("genes").rename(columns={"gene_type": "type"})
    diseases = read("gene_uniprot_disease")
    diseases["described"] = diseases["disease_name"] + ": " + diseases["description"]
    phenotypes = read("gene_hpo_text")  # its OMIM disease names are left out: OMIM restricts redistribution
    annotations = {
        "gene name": pairs(genes, "name", "text"),
        "other name": pairs(read("gene_other_names"), "other_names", "text", split=True),
        "GO": pairs(read("gene2go").merge(read("go_terms")), "term", "text"),
        "UniProt": pairs(diseases, "disease_name", "text"),
        "UniProt description": pairs(diseases, "described", "text"),
        "HPO": pairs(phenotypes[phenotypes["term_id"].str.startswith("HP:")], "text", "text"),
        "Orphanet": pairs(phenotypes[phenotypes["term_id"].str.startswith("ORPHA:")], "text", "text"),
    }
    identifiers = [
        pairs(genes, "aliases", "identifier", split=True),
        pairs(genes, "ensembl", "identifier", split=True),
        pairs(read("accession2gene"), "accession", "identifier"),
        pairs(read("probes_hgu95a"), "probe", "identifier"),
        pairs(read("probes_hgu133"), "probe", "identifier"),
    ]
    with staged(out) as scratch:
        write_index(
            scratch,
            taxon=HUMAN,
            genes=genes[["gene_id", "symbol", "name", "type"]],
            identifiers=pd.concat(identifiers),
            annotations=pd.concat(table.assign(source=source) for source, table in annotations.items()),
            citations=read("gene2pubmed"),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the bundled human index.")
    parser.add_argument("sources", type=Path, help="the folder of source tables")
    parser.add_argument("--out", type=Path, default=PRIORS / "human")
    arguments = parser.parse_args()
    rebuild(arguments.sources, arguments.out)
