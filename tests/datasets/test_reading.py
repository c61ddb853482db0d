"""Layout, annotation, several files, chunks, bundled studies and objects in memory."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from models.datasets import as_frame, carried_symbols, load_dataset, read_chunks, read_dataset
from models.errors import InputError


@pytest.mark.parametrize(
    ("name", "shape", "sizes", "positive"),
    [
        ("golub", (72, 5327), [47, 25], "AML"),
        ("alon", (62, 2000), [40, 22], "tumor"),
        ("alizadeh", (62, 4026), [42, 11, 9], None),
        ("west-nodal", (49, 7129), [25, 24], "node_positive"),
        ("nci60", (57, 6830), [9, 9, 8, 7, 7, 6, 6, 5], None),
    ],
)
def test_bundled_studies(name, shape, sizes, positive):
    data = load_dataset(name)
    assert (data.name, data.X.shape, data.y.value_counts().tolist(), data.positive) == (
        name,
        shape,
        sizes,
        positive,
    )
    assert data.X.columns.is_unique
    assert data.genes.index.equals(data.X.columns)
    assert data.samples.index.equals(data.X.index)


def test_symbols_travel_with_the_values():
    data = read_dataset("golub", where="split=train")
    assert carried_symbols(as_frame(data.take([0, 5]).X.iloc[:, ::-1]))["M27891"] == "CST3"
    assert data.take(data.y == "AML").X.shape == (11, 5327)


def test_importing_is_light():
    code = "import sys, models.datasets; print({'scipy', 'sklearn', 'xarray', 'h5py'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_layout_is_never_guessed(write, refusal):
    path = write("a.csv", "id,A,B\nC,1,2\nD,3,4\nE,5,6\n")
    assert "--labels" in refusal(path)
    assert "--genes-in" in refusal(path, need_labels=False)
    assert read_dataset(path, need_labels=False, genes_in="rows").X.shape == (2, 3)
    assert read_dataset(path, need_labels=False, known_genes=pd.Index(["B", "A"])).X.shape == (3, 2)


def test_numbers_that_name_both_samples_and_genes(write, refusal):
    labels = {"1": "A", "2": "B"}
    rows = "".join(f"{gene},1.5,2.5\n" for gene in range(1, 30))
    assert read_dataset(write("a.csv", "id,1,2\n" + rows), labels).X.shape == (2, 29)
    assert "--genes-in" in refusal(write("a.csv", "id,1,2\n1,5,6\n2,7,8\n"), labels)


@pytest.mark.parametrize(
    "text",
    [
        "id,TP53,KIT\nnew,1,2\n",
        "TP53,KIT\n1,2\n",
        "probe,symbol,new\np1,TP53,1\np2,KIT,2\n",
        "TP53\t1\nKIT\t2\n__no_feature\t9\n",
    ],
)
def test_one_unlabelled_sample(text, write):
    data = read_dataset(write("new.txt", text), need_labels=False, known_genes=["KIT", "TP53"])
    assert (data.y, data.X.to_dict("records")) == (None, [{"TP53": 1, "KIT": 2}])


@pytest.mark.parametrize("transposed", [False, True])
def test_annotation_in_the_table_never_becomes_a_gene(transposed, tmp_path):
    columns = {
        "label": ["A", "B", "A"],
        "KIT": [1, 2, 3],
        "Age": [50, 60, 70],
        "os_months": [1.5, 2, 3],
        "xq": [7, 8, 9],
        "OS-9": [4, 5, 6],
    }
    table = pd.DataFrame(columns, index=["S1", "S2", "S3"])
    (table.T if transposed else table).to_csv(tmp_path / "a.csv")
    data = read_dataset(tmp_path / "a.csv", annotation="xq")
    assert (data.X.columns.tolist(), data.y.tolist()) == (["KIT", "OS-9"], ["A", "B", "A"])
    assert data.column("age").tolist() == ["50", "60", "70"]
    with pytest.raises(InputError, match="--annotation xq"):
        read_dataset(tmp_path / "a.csv").column("xq")


def test_a_first_column_of_counts_is_a_gene_and_a_numbering_is_not(write):
    assert read_dataset(write("a.csv", "KIT,MYC,class\n9,1,0\n4,2,1\n")).X.columns.tolist() == ["KIT", "MYC"]
    assert read_dataset(write("a.csv", "Array no,MYC,class\n9,1,0\n4,2,1\n")).X.index.tolist() == ["9", "4"]


def test_a_class_of_probes_is_not_a_label(write, refusal):
    assert "--labels" in refusal(
        write("a.csv", "probe,class,S1,S2\na,Endogenous,1,2\nb,Control,3,4\nc,Control,5,6\n")
    )


def test_a_gene_may_share_its_name_with_the_target(write):
    labels = write("labels.csv", "sample,TP53\nS1,mutant\nS2,wild\n")
    assert "TP53" in read_dataset(write("a.csv", "id,TP53,KIT\nS1,1,2\nS2,3,4\n"), labels, target="TP53").X


def test_repeated_genes_are_all_kept(write, labels):
    data = read_dataset(write("a.csv", "id,Gene Symbol,S1,S2\nA,,1,2\nA,,3,4\nA#2,KIT,5,6\n"), labels)
    assert data.X.loc["S1"].to_dict() == {"A": 1, "A#3": 3, "A#2": 5}
    assert carried_symbols(data.X) == {"A#3": "A", "A#2": "KIT"}


def test_a_sample_without_values_is_left_out(write, labels):
    data = read_dataset(write("a.csv", "gene,S1,S2,S3\nA,1,NA,3\nB,1,,3\n"), labels)
    assert data.y.index.tolist() == ["S1", "S3"]
    assert "Left out 1 sample with no values: S2." in data.notes


def test_files_are_joined_on_their_genes(write, labels, refusal):
    first, second = (
        write("a.csv", "gene,S1,S2\nA,1,2\nB,3,4\nC,0,0\n"),
        write("b.csv", "sample,B,A\nS3,6,5\n"),
    )
    data = read_dataset([first, second], labels)
    assert data.X.to_dict("list") == {"A": [1, 2, 5], "B": [3, 4, 6]}
    assert data.column("file").tolist() == ["a.csv", "a.csv", "b.csv"]
    assert "'S1' is repeated" in refusal([first, first], labels)
    assert "shares no gene" in refusal([first, write("c.csv", "gene,S3\nZ,1\n")], labels)
    swapped = [write("b.cls", "1 1 1\n# x\n0\n"), write("a.cls", "2 2 1\n# x y\n0 1\n")]
    assert "b.cls has 1 labels" in refusal([first, second], swapped, known_genes=["A", "B"])


def test_names_stay_text_in_html(write):
    data = read_dataset(write("a.csv", "sample,label,<i>,A\nS1,<script>,u,1\nS2,B,v,2\n"))
    assert "&lt;script&gt;" in data._repr_html_()
    assert "<i>" not in data._repr_html_()


def patients(count, genes):
    values = np.random.default_rng(0).normal(size=(count, genes)).round(3)
    return pd.DataFrame(values, [f"S{at}" for at in range(count)], [f"G{at}" for at in range(genes)])


@pytest.mark.parametrize("transposed", [False, True])
def test_chunks_add_up_to_the_whole(transposed, tmp_path):
    table = patients(50, 20).assign(age=range(50), label=["aml"] * 7 + ["AML"] * 20 + ["ALL"] * 23)
    table.iloc[[30, 49], :20] = np.nan
    (table.T if transposed else table).to_csv(tmp_path / "a.csv")
    options = {"need_labels": False, "known_genes": ["G1", "G2"], "where": "age!=8"}
    whole = read_dataset(tmp_path / "a.csv", **options)
    chunks = list(read_chunks(tmp_path / "a.csv", chunk_values=140, **options))
    assert (len(chunks), len(whole.X)) == (1 if transposed else 7, 47)
    assert any("S49" in note for note in chunks[-1].notes)
    pd.testing.assert_frame_equal(pd.concat(chunk.X for chunk in chunks), whole.X)
    pd.testing.assert_series_equal(pd.concat(chunk.y for chunk in chunks), whole.y)


@pytest.mark.parametrize("gct", [False, True])
def test_chunks_of_a_file_with_genes_in_rows(gct, tmp_path):
    table = patients(50, 20).T.rename(index={"G3": "__no_feature", "G5": "G4"})
    table.insert(0, "Description", "a gene")
    (tmp_path / "a.txt").write_text("#1.2\n20\t50\n" * gct + table.to_csv(sep="\t", index_label="Name"))
    options = {"need_labels": False, "known_genes": ["G1", "G2"], "where": "sample!=S8"}
    chunks = list(read_chunks(tmp_path / "a.txt", chunk_values=140, **options))
    assert len(chunks) == 8
    whole = read_dataset(tmp_path / "a.txt", **options)
    pd.testing.assert_frame_equal(pd.concat(chunk.X for chunk in chunks), whole.X)
    assert chunks[0].notes == whole.notes


def test_chunks_hold_memory_flat(tmp_path, monkeypatch):
    monkeypatch.setattr("models.datasets.grid._BLOCK_LENGTH", 20_000)
    monkeypatch.setattr("models.datasets.lines._HEAD_BYTES", 20_000)
    header, row = patients(1, 2000).to_csv().splitlines()
    peaks = []
    for count in (200, 1000):
        (tmp_path / "a.csv").write_text(header + "".join(f"\n{at}{row}" for at in range(count)))
        tracemalloc.start()
        assert (
            sum(
                len(chunk.X)
                for chunk in read_chunks(tmp_path / "a.csv", chunk_values=100_000, genes_in="columns")
            )
            == count
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.2 * 800 * 2000 * 8


def test_containers():
    import anndata
    from scipy.sparse import csr_matrix

    frame = patients(4, 3)
    array = xr.DataArray(frame, dims=["sample", "gene"])
    cells = anndata.AnnData(csr_matrix(frame), obs=frame[[]], var=frame.T[[]])
    for container in (frame, array, array.T, cells):
        pd.testing.assert_frame_equal(as_frame(container), frame, check_names=False)
        data = read_dataset(container, dict(zip(frame.index, "ABAB", strict=True)))
        pd.testing.assert_frame_equal(data.X, frame, check_names=False)
    values = np.ones((2, 3))
    assert np.shares_memory(as_frame(values).to_numpy(), values)
    assert as_frame(frame) is frame
    with pytest.raises(InputError, match="hold text: site"):
        as_frame(frame.assign(site="A"))
