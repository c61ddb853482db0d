"""Quality, coverage and speed of the bundled literature index.

    python -m benchmarks.literature [--reference FOLDER]

The folder holds data that the index does not use, as tab-separated tables:
cancermine_ranking.tsv.gz (gene_id, cancer_citations, leukemia_citations, summed per gene),
refseq_summaries.tsv.gz (gene_id, summary) and probes_hu6800_all.tsv.gz (probe).
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from models.bundled import PRIORS
from models.literature import load_prior, rank_genes

# Model-labelled, and fixed before any of these queries was run.
TEXTBOOK = {
    "Alzheimer disease": ["APP", "PSEN1", "PSEN2", "APOE"],
    "Parkinson disease": ["SNCA", "LRRK2", "PRKN", "PINK1"],
    "cystic fibrosis": ["CFTR"],
    "amyotrophic lateral sclerosis": ["SOD1", "TARDBP", "FUS", "C9orf72"],
    "hypertrophic cardiomyopathy": ["MYH7", "MYBPC3", "TNNT2"],
    "hypercholesterolaemia": ["LDLR", "APOB", "PCSK9"],
    "type 2 diabetes": ["TCF7L2", "PPARG", "KCNJ11"],
    "asthma": ["IL13", "IL4", "ORMDL3"],
    "rheumatoid arthritis": ["HLA-DRB1", "PTPN22", "TNF"],
    "circadian rhythm": ["CLOCK", "PER2", "CRY1"],
}
TOP = {"cancer": 500, "leukemia": 100}
STRATUM = 200  # genes, adjacent in paper count


def print_table(title: str, rows: list[dict[str, object]]) -> None:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n")


def matched_auc(relevant: np.ndarray, score: np.ndarray, papers: np.ndarray) -> float:
    """The AUC over pairs of genes that have nearly the same number of papers."""
    strata = np.argsort(np.argsort(-papers, kind="stable")) // STRATUM
    ranks = pd.Series(score).groupby(strata).rank().to_numpy()
    positives = np.bincount(strata, relevant)
    wins = np.bincount(strata, ranks * relevant) - positives * (positives + 1) / 2
    return float(wins.sum() / (positives @ (np.bincount(strata) - positives)))


def against_cancermine(folder: Path) -> None:
    counts = pd.read_csv(folder / "cancermine_ranking.tsv.gz", sep="\t", index_col="gene_id")
    # Among all 65,000 genes, most of them unstudied, any ranking would look nearly perfect.
    described = pd.read_csv(folder / "refseq_summaries.tsv.gz", sep="\t")["gene_id"]
    rng = np.random.default_rng(0)
    rows: list[dict[str, object]] = []
    for query, size in TOP.items():
        genes = rank_genes(query).sort_values("gene_id").query("papers > 0")
        genes = genes[genes["gene_id"].isin(described) & ~genes["symbol"].str.match(r"MIR\d|LINC\d|SNOR")]
        citations = counts[f"{query}_citations"].reindex(genes["gene_id"]).fillna(0)
        relevant = (citations >= citations.nlargest(size).min()).to_numpy()
        score, papers = genes["score"].to_numpy(), genes["papers"].to_numpy()
        samples = rng.integers(len(genes), size=(200, len(genes)))
        row: dict[str, object] = {"query": query, "genes": f"{relevant.sum()} of {len(genes):,}"}
        for name, measure in [("AUC", lambda y, s, _: roc_auc_score(y, s)), ("matched AUC", matched_auc)]:
            gains = [
                measure(relevant[i], score[i], papers[i]) - measure(relevant[i], papers[i], papers[i])
                for i in samples
            ]
            low, high = np.quantile(gains, [0.025, 0.975])
            ours, fame = (measure(relevant, values, papers) for values in (score, papers))
            row |= {name: f"{ours:.3f} / {fame:.3f}", f"{name} gain, 95%": f"{low:+.3f} to {high:+.3f}"}
        ours, fame = (relevant[np.argsort(-values, kind="stable")[:100]].sum() for values in (score, papers))
        rows.append(row | {"in top 100": f"{ours} / {fame}"})
    print_table("CancerMine's top genes (query / paper count)", rows)


def outside_cancer(folder: Path | None) -> None:
    rows: list[dict[str, object]] = []
    summaries = pd.read_csv(folder / "refseq_summaries.tsv.gz", sep="\t") if folder else None
    for query, expected in TEXTBOOK.items():
        table = rank_genes(query)
        ranks = table.set_index("symbol")["rank"][expected]
        row: dict[str, object] = {
            "query": query,
            "direct matches": (table["matches"] > 0).sum(),
            "ranks of textbook genes": ", ".join(f"{gene} {rank}" for gene, rank in ranks.items()),
            "in top 20": f"{(ranks <= 20).sum()} of {len(ranks)}",
        }
        if summaries is not None:
            wording = query.replace("aemia", "emia").replace(" disease", "").replace(" rhythm", "")
            naming = summaries["gene_id"][summaries["summary"].str.contains(wording, case=False)]
            ours, fame = (
                top["gene_id"].isin(naming).sum() for top in (table[:20], table.nlargest(20, "papers"))
            )
            row["top 20 whose RefSeq summary names it (query / paper count)"] = f"{ours} / {fame}"
        rows.append(row)
    print_table("Outside cancer", rows)


def coverage_and_speed(folder: Path | None) -> None:
    megabytes = sum(path.stat().st_size for path in (PRIORS / "human").iterdir()) / 1e6
    rows: list[dict[str, object]] = [{"measure": "index size", "value": f"{megabytes:.1f} MB"}]
    if folder:
        probes = pd.read_csv(folder / "probes_hu6800_all.tsv.gz", sep="\t")["probe"].tolist()
        ranked = load_prior("cancer").for_genes(probes).n_ranked
        value = f"{ranked:,} of {len(probes):,} ({ranked / len(probes):.1%})"
        rows.append({"measure": "Hu6800 probes with a score", "value": value})
    with tempfile.TemporaryDirectory() as scratch:
        for label, options in [("", []), (" with --out", ["--out", f"{scratch}/ranking.tsv"])]:
            seconds = []
            for query in ("lung adenocarcinoma", "cancer", "asthma"):
                start = time.perf_counter()
                subprocess.run(
                    [sys.executable, "-m", "models.rank", query, *options], check=True, capture_output=True
                )
                seconds.append(time.perf_counter() - start)
            rows.append(
                {"measure": f"whole rank command{label}, median of 3", "value": f"{np.median(seconds):.2f} s"}
            )
    print_table("Coverage and speed", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--reference", type=Path, metavar="FOLDER")
    reference = parser.parse_args().reference
    if reference:
        against_cancermine(reference)
    outside_cancer(reference)
    coverage_and_speed(reference)
