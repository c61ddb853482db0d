"""Random tables, written in each format and orientation, come back the same."""

import gzip
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.datasets import read_dataset

SAMPLES = [
    "01005",
    "1005",
    "7",
    "1e3",
    "S 1",
    "a,b",
    "x;y",
    "Müller",
    "<script>",
    "=1+1",
    "GSM12",
    "TCGA-A1-01",
]
GENES = [
    "TP53",
    "KIT",
    "GC",
    "NA",
    "100",
    "1007_s_at",
    "HLA-A",
    "a b",
    "p,q",
    "<b>",
    "@x",
    "5'UTR",
    "Y_RNA",
    "é",
]


@st.composite
def studies(draw):
    samples = draw(st.lists(st.sampled_from(SAMPLES), min_size=2, max_size=7, unique=True))
    genes = draw(st.lists(st.sampled_from(GENES), min_size=3, max_size=9, unique=True))
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    values = random.normal(0, 10.0 ** draw(st.integers(-3, 5)), (len(samples), len(genes)))
    values = values.round(draw(st.sampled_from([0, 2, 9])))
    values[:, 1:][random.random(values[:, 1:].shape) < draw(st.sampled_from([0, 0.2]))] = np.nan
    y = pd.Series(random.permutation(np.resize(["ALL", "AML"], len(samples))), index=samples)
    return pd.DataFrame(values, index=samples, columns=genes), y


def label_table(y, folder):
    y.iloc[::-1].rename("label").to_csv(folder / "labels.csv", index_label="sample")
    return folder / "labels.csv"


def cls_file(y, folder):
    (folder / "y.cls").write_text(f"{len(y)} 2 1\n# ALL AML\n" + " ".join(y.map({"ALL": "0", "AML": "1"})))
    return folder / "y.cls"


def tabs(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def gct12(X, y, path):
    rows = [[gene, "na", *X[gene]] for gene in X]
    path.write_text(tabs(["#1.2"], X.shape[::-1], ["Name", "Description", *X.index], *rows))
    return cls_file(y, path.parent)


def gct13(X, y, path):
    top = [["#1.3"], [*X.shape[::-1], 1, 1], ["id", "weight", *X.index], ["label", "-666", *y]]
    path.write_text(tabs(*top, *([gene, 3, *X[gene]] for gene in X)))


def res(X, y, path):
    header = ["Description", "Accession", *(cell for name in X.index for cell in (name, ""))]
    rows = [["text", gene, *(cell for value in X[gene] for cell in (value, "P"))] for gene in X]
    path.write_text(tabs(header, [""], [X.shape[1]], *rows))
    return cls_file(y, path.parent)


def arff(X, y, path):
    genes = "".join("@ATTRIBUTE '{}' REAL\n".format(gene.replace("'", "\\'")) for gene in X)
    rows = "".join(
        f"'{name}',{','.join(map(str, X.loc[name])).replace('nan', '?')},{y[name]}\n" for name in X.index
    )
    path.write_text(
        f"% note\n@relation r\n@attribute id string\n{genes}@attribute kind {{ALL,AML}}\n@data\n{rows}"
    )


def orange(X, y, path):
    top = [["kind", "name", *X], ["d", "s", *"c" * X.shape[1]], ["class", "meta", *[""] * X.shape[1]]]
    path.write_text(tabs(*top, *([y[name], name, *X.loc[name]] for name in X.index)))


def series_matrix(X, y, path):
    names = [f'"{name}"' for name in X.index]
    top = [["!Sample_geo_accession", *names], ["!Sample_characteristics_ch1", *(f'"kind: {c}"' for c in y)]]
    table = [['"ID_REF"', *names], *([f'"{gene}"', *X[gene].astype(object).fillna("null")] for gene in X)]
    path.write_text(
        tabs(
            ["!Series_title", "t"], *top, ["!series_matrix_table_begin"], *table, ["!series_matrix_table_end"]
        )
    )


def gds(X, y, path):
    subsets = "".join(
        f"^SUBSET = s\n!subset_description = {label}\n!subset_sample_id = {','.join(y.index[y == label])}\n"
        "!subset_type = disease state\n"
        for label in y.unique()
    )
    table = tabs(["ID_REF", "IDENTIFIER", *X.index], *([gene, "SYM", *X[gene]] for gene in X))
    path.write_text(f"^DATABASE = Geo\n{subsets}!dataset_table_begin\n{table}!dataset_table_end\n")


def h5ad(X, y, path):
    import anndata
    from scipy.sparse import csr_matrix

    values = csr_matrix(X.to_numpy()) if len(X) % 2 else X.to_numpy()
    anndata.AnnData(values, obs=y.to_frame("label"), var=pd.DataFrame(index=X.columns)).write_h5ad(path)


TABLES = {
    "a.csv": lambda table, path: table.to_csv(path),
    "a.tsv": lambda table, path: table.to_csv(path, sep="\t", na_rep="NA", index_label="id"),
    "german.csv": lambda table, path: table.to_csv(
        path, sep=";", decimal=",", encoding="cp1252", na_rep="#N/A"
    ),
    "utf16.txt": lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "r.txt": lambda table, path: table.to_csv(path, sep=" ", index_label=False, quoting=2, na_rep="NA"),
    "a.xlsx": lambda table, path: table.to_excel(path, index_label="id"),
    "a.parquet": lambda table, path: table.to_parquet(path),
}


def check(path, labels, X, y, compress):
    if compress and path.suffix != ".xlsx":
        path, content = path.with_name(path.name + ".gz"), path.read_bytes()
        path.write_bytes(gzip.compress(content))
    data = read_dataset(path, labels)
    assert (data.X.index.tolist(), data.X.columns.tolist()) == (X.index.tolist(), X.columns.tolist())
    np.testing.assert_allclose(data.X, X, rtol=1e-15 if path.suffix == ".xlsx" else 0)
    assert data.y.tolist() == y.tolist()


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("genes_in", ["rows", "columns"])
@settings(max_examples=12)
@given(study=studies(), compress=st.booleans())
def test_tables(name, genes_in, study, compress):
    X, y = study
    if name == "a.xlsx":  # The writer would store this name as a formula.
        X, y = (part.rename(index={"=1+1": "1+1"}) for part in study)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        TABLES[name](X.T if genes_in == "rows" else X, path)
        check(path, label_table(y, path.parent), X, y, compress)


@pytest.mark.parametrize("writer", [gct12, gct13, res, arff, orange, series_matrix, gds, h5ad])
@settings(max_examples=12)
@given(study=studies(), compress=st.booleans())
def test_formats_with_their_own_layout(writer, study, compress):
    X, y = study
    if writer is gds:  # SOFT lists accessions with commas between them.
        X, y = (part.rename(index={"a,b": "ab"}) for part in study)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("a.h5ad" if writer is h5ad else "a.txt")
        check(path, writer(X, y, path), X, y, compress)
