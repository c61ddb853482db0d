"""CPU seconds of every public call and command, on the Alon study and on 300 samples x 30,000 genes.

Chains are short (precision="prediction") and there are 3 folds, so that what surrounds sampling shows;
the last rows bring their own data. Only commands pay for imports. A first call loads or compiles its kernels.
"""

import argparse
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import models
from benchmarks.commands import simulated
from benchmarks.common import header, row
from models.bayes.equation import equation_table
from models.bayes.registry import MODELS, make_model
from models.features.preprocess import Preprocessor
from models.features.selection import SELECTORS, make_selector
from models.features.transforms import TRANSFORMS
from models.report.page import svg
from models.workflows.classifiers import classifier_names
from models.workflows.reproductions import PAPERS

type Calls = Iterator[tuple[str, Callable[[], object]]]  # each is timed before the next is made

SHORT: dict[str, Any] = {"precision": "prediction", "random_state": 0, "n_jobs": 1}
QUIET: dict[str, Any] = {"cv": 3, "jobs": 1, "progress": False}


@cache
def dataset(size: str) -> models.Dataset:
    """Raw intensities under the names of random genes, so that the literature applies."""
    if size == "small":
        alon = models.load_dataset("alon")
        X, y = alon.X, pd.Series(alon.y)
    else:
        X, y = simulated(300, 30_000)
        X = (2 ** (X.astype(float) + 8)).round(1)
    genes = models.rank_genes("cell")["symbol"].drop_duplicates().sample(X.shape[1], random_state=0)
    X = pd.DataFrame(X.to_numpy(), X.index, genes.tolist())
    return models.Dataset(X, y, y.to_frame(), pd.DataFrame(index=X.columns), size)


def command(line: str) -> tuple[str, Callable[[], object]]:
    arguments = [sys.executable, "-m", *f"models.{line}".split()]
    return f"`{line}`", partial(subprocess.run, arguments, check=True, capture_output=True)


def readers(data: models.Dataset) -> Calls:
    X, y = data.X, pd.Series(data.y)
    y.rename_axis("sample").to_csv("labels.csv")
    by_gene, by_sample = (
        {
            name: "\t".join(map(str, cells))
            for name, cells in zip(table.index, table.to_numpy().tolist(), strict=True)
        }
        for table in (X.T, X)
    )

    def lines(rows: dict[str, str], form: str = "{}\t{}\n") -> str:
        return "".join(form.format(*pair) for pair in rows.items())

    samples, genes = "\t".join(X.index), "\t".join(X.columns)
    attributes = "".join(f"@attribute '{gene}' real\n" for gene in X)
    with_calls = {gene: cells.replace("\t", "\tP\t") for gene, cells in by_gene.items()}
    texts = {
        "genes-in-rows.tsv": f"gene\t{samples}\n" + lines(by_gene),
        "genes-in-columns.tsv": f"sample\t{genes}\n" + lines(by_sample),
        "a.gct": f"#1.2\n{X.shape[1]}\t{len(X)}\nName\tDescription\t{samples}\n"
        + lines(by_gene, "{}\tna\t{}\n"),
        "a.res": f"Description\tAccession\t{'\t\t'.join(X.index)}\t\n\n{X.shape[1]}\n"
        + lines(with_calls, "na\t{}\t{}\tP\n"),
        "a.arff": f"@relation a\n@attribute id string\n{attributes}@data\n"
        + lines(by_sample).replace("\t", ","),
        "orange.tab": f"id\t{genes}\ns{'\tc' * X.shape[1]}\nmeta{'\t' * X.shape[1]}\n" + lines(by_sample),
        "series_matrix.txt": f"!Series_title\ta\n!Sample_geo_accession\t{samples}\n"
        f"!series_matrix_table_begin\nID_REF\t{samples}\n{lines(by_gene)}!series_matrix_table_end\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    X.to_parquet("a.parquet")
    names = [*texts, "a.parquet"]
    if find_spec("anndata"):
        import_module("anndata").AnnData(X).write_h5ad("a.h5ad")
        names.append("a.h5ad")
    if find_spec("openpyxl"):
        X.T.head(1000).to_excel("first-1000-genes.xlsx", index_label="gene")
        names.append("first-1000-genes.xlsx")
    for name in names:
        yield f"read_dataset: {name}", partial(models.read_dataset, name, "labels.csv")


def features(data: models.Dataset) -> Calls:
    for name in TRANSFORMS:
        yield f"transform {name}", partial(Preprocessor(name).fit_transform, data.X)
    logged = Preprocessor(standardise=False).fit_transform(data.X)
    for name in SELECTORS:
        yield f"selector {name}", partial(make_selector(name).fit, logged, data.y)
    for name in ("cancer", "paper-count", "colon cancer"):
        yield (
            f"load_prior({name!r}).for_genes",
            lambda name=name: models.load_prior(name).for_genes(data.X.columns),
        )


def estimators(data: models.Dataset) -> Calls:
    X, y = data.X, pd.Series(data.y)
    three = y.mask(np.arange(len(y)) % 3 == 0, "third")
    cases: dict[str, tuple[str, dict[str, Any], pd.Series]] = {name: (name, {}, y) for name in MODELS}
    cases |= {
        "lsbgg, probit": ("lsbgg", {"link": "probit"}, y),
        "lsbgg, three classes": ("lsbgg", {}, three),
        "lsbgg, ordered": ("lsbgg", {"order": sorted(three.unique())}, three),
        "lsbgg, 1,000 draws": ("lsbgg", {"chains": 4, "draws": 250}, y),
        "lsbgg, ADVI on 20 genes": ("lsbgg", {"inference": "advi", "genes": 20}, y),
        "horseshoe, NUTS on 20 genes": ("horseshoe", {"inference": "nuts", "genes": 20}, y),
        "blr, mode": ("blr", {"inference": "map", "scale": 0.1}, y),
        "bnn, evidence": ("bnn", {"inference": "evidence"}, y),
    }
    for label, (name, settings, labels) in cases.items():
        model = make_model(name, **SHORT | settings)
        yield f"{label}: fit", partial(model.fit, X, labels)
        yield f"{label}: genes_", partial(getattr, model, "genes_")
        yield f"{label}: predict_proba", partial(model.predict_proba, X)
        yield f"{label}: save", partial(model.save, "model.nc")
        yield f"{label}: load", partial(models.load, "model.nc")


def analysis(data: models.Dataset) -> Calls:
    found: list[Any] = []
    yield "analyse", lambda: found.append(models.analyse(data, precision="prediction", **QUIET))
    result, model = found[0], found[0].model
    for name in ("idata_", "model_"):
        yield name, partial(getattr, model, name)
    for name in ("predict", "predict_interval", "contributions"):
        yield name, partial(getattr(model, name), data.X)
    yield "equation_table", partial(equation_table, model)
    for name in ("metrics", "differences", "groups", "loo", "answers"):
        yield f"Analysis.{name}", partial(getattr, result, name)
    for name in result.plots:
        yield f"Analysis.plot({name!r}), drawn", lambda name=name: svg(result.plot(name))
    yield "Analysis.write", partial(result.write, "fit")
    yield "predict_samples", partial(models.predict_samples, model, data)
    yield "predict_samples, written", partial(models.predict_samples, model, data, out="calls.csv")


def comparisons(data: models.Dataset) -> Calls:
    for name in (name for name in classifier_names() if name not in MODELS):
        yield (
            f"compare_models: {name}, 50 genes",
            partial(models.compare_models, data, name, genes=50, **QUIET),
        )
    result = models.compare_models(data, "ridge,logitboost", select="t-test,sam", genes="20,200", **QUIET)
    yield "Comparison.leaderboard", partial(getattr, result, "leaderboard")
    for name in (name for name in dir(result) if name.startswith("plot_")):
        yield f"Comparison.{name}, drawn", lambda name=name: svg(getattr(result, name)())
    yield "Comparison.save", partial(result.save, "comparison")


def commands(data: models.Dataset) -> Calls:
    data.X.to_parquet("X.parquet")
    pd.Series(data.y).rename_axis("sample").to_csv("y.csv")
    files = "--data X.parquet --labels y.csv"
    yield command(f"fit {files} --model blr --inference map --scale 0.1 --cv 3 --jobs 1 --figures --out out")
    yield command(f"predict out/model.nc {files}")
    yield command(f"fit {files} --model svm --genes 200 --cv 3 --jobs 1")
    yield command(f"compare {files} --genes 200 --cv 3 --jobs 1")


def fixed(_: models.Dataset) -> Calls:
    """Calls that bring their own data, and so have one size."""
    yield "load_dataset", partial(models.load_dataset, "golub")
    yield "rank_genes", partial(models.rank_genes, "lung cancer")
    yield "GDP and Sweep, 500 draws", sweep
    yield command("rank asthma --out asthma.csv")
    X, y = simulated(72, 180)
    X.assign(label=np.random.default_rng(0).permutation(y.to_numpy())).to_csv("noise.csv")
    yield command("fit --data noise.csv --panel 10 --panel-curve --jobs 1")
    for paper in PAPERS:
        yield command(f"reproduce {paper} --quick --jobs 1")


def sweep() -> None:
    import pymc as pm

    X = np.random.default_rng(0).normal(size=(60, 20))
    with pm.Model():
        beta = models.GDP("beta", alpha=1, scale=0.1, shape=20)
        eta = pm.Deterministic("eta", pm.Normal("intercept", 0, 2.5) + pm.Data("X", X) @ beta)
        pm.Bernoulli("y", logit_p=eta, observed=X[:, 0] > X[:, 1])
        pm.sample(500, tune=100, chains=1, step=models.Sweep(), random_seed=0, quiet=True)


def cpu_seconds(work: Callable[[], object]) -> float:
    before = time.process_time() + sum(os.times()[2:4])
    work()
    return time.process_time() + sum(os.times()[2:4]) - before


def measure(part: Callable[[models.Dataset], Calls], size: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return {label: cpu_seconds(work) for label, work in part(dataset(size))}


def main() -> None:
    parts = {
        part.__name__: part
        for part in (readers, features, estimators, analysis, comparisons, commands, fixed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    names = parser.parse_args().parts
    for module in pkgutil.walk_packages(models.__path__, "models."):
        import_module(module.name)
    warnings.simplefilter("ignore")
    print(__doc__)
    header("call", "small", "large")
    with threadpool_limits(1):
        for part in (parts[name] for name in names):
            small, large = measure(part, "small"), {} if part is fixed else measure(part, "large")
            for label in small | large:
                row(label, small.get(label, ""), large.get(label, ""))


if __name__ == "__main__":
    main()
