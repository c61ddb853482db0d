"""The job of ``python -m models.rank``: show a ranking, and save it."""

from pathlib import Path

from models.files import staged_file, write_table
from models.literature.index import open_index
from models.literature.search import rank_genes

_METHODS = {
    "co-citation": "Scores are annotation spread along PubMed co-citation; no abstract is read.",
    "latent": "Scores are cosines from latent semantic indexing of each gene's text.",
}
_FEW = 10


def show_ranking(query: str, *, index: Path | None, top: int, out: Path | None) -> None:
    table = rank_genes(query, index=index)
    if out:
        with staged_file(out) as scratch:
            write_table(table, scratch, separator="," if ".csv" in out.suffixes else "\t")
    direct = int((table["matches"] > 0).sum())
    print(f"{direct:,} of {len(table):,} genes match {query!r} directly.", _METHODS[open_index(index).method])
    if direct < _FEW:
        print("The ranking rests on very few genes; alternatives, between commas, would broaden it.")
    print(f"\n{'rank':>5}  {'symbol':<12}{'score':>7}{'papers':>8}  evidence")
    for gene in table.head(top).itertuples():
        evidence = (
            gene.evidence.partition("]; ")[0].removesuffix("]") + "]" if gene.matches else "no direct match"
        )
        more = f" and {gene.matches - 1} more" if gene.matches > 1 else ""
        print(f"{gene.rank:>5}  {gene.symbol:<12}{gene.score:>7.2f}{gene.papers:>8,}  {evidence}{more}")
    print(f"\nWrote {out}" if out else "\n--out FILE saves every gene, with more evidence and a PubMed link.")
