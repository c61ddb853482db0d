"""Each fault gets one line that names the file and the place."""

import gzip
import sys

import numpy as np
import pandas as pd
import pytest

from models.datasets import limits

HEAD = "gene,S1,S2,S3\nTP53,1,2,3\nMYC,1,2,3\n"
GCT = "#1.2\n2\t3\nName\tDescription\tS1\tS2\tS3\nTP53\tna\t1\t2\t3\n"
GEO = "!Sample_geo_accession\tS1\tS2\tS3\n!series_matrix_table_begin\nID_REF\tS1\tS2\tS3\n"
FAULTS = [
    ("a.csv", "", "is empty"),
    ("a.csv", "gene,S1,S2,S3\n", "no rows of values"),
    ("a.csv", HEAD + "KIT,4,5", "line 4: 3 cells where the header has 4"),
    ("a.csv", HEAD + "KIT,4,5,6,7\n", "line 4: 5 cells where the header has 4"),
    ("a.csv", HEAD + "KIT,4,5,6,7\nZYX,4,5\n", "line 4: 5 cells"),
    ("a.csv", HEAD + '"KIT,4,5,6\n"ZYX,4,5,6\n', "line 4: a quote is not closed"),
    ("a.csv", HEAD + "\nKIT,4,high,6\n", "line 5, column 'S2': 'high' is not a number"),
    ("a.csv", "gene,S1,S2,S3\nKIT,4,high,6\nMYC,1,2,3\n", "line 2, column 'S2': 'high' is not a number"),
    ("a.csv", "gene,S1,S2,S3\nKIT,4,5%,6\nMYC,1,2%,3\n", "line 2, column 'S2': '5%' is not a number"),
    ("a.csv", HEAD + "KIT,4,5,-Inf\n", "line 4, column 'S3': the value is infinite"),
    ("a.csv", HEAD + "KIT,1e999,5,6\n", "line 4, column 'S1': the value is infinite"),
    ("a.csv", HEAD.replace("S3", "S1"), "'S1' is repeated (value column 1 and value column 3)"),
    ("a.csv", "sample,A,B\nS1,1,2\nS2,1,2\nS1,3,4\n", "'S1' is repeated (line 2 and line 4)"),
    ("a.csv", "sample,A,B\nS1,1,2\nS2,1,2\n,3,4\n", "line 4: a sample has no name"),
    ("a.csv", "TP53,1.5,2,3\nKIT,4,5,6\n", "line 1: numbers where a header"),
    ("a.csv", "S1,S2,S3\n1,2,3\n4,5,6\n", "no column that names its genes"),
    ("a.csv", HEAD.replace("S", "P"), "labels are joined by name"),
    ("a.csv", bytes(range(256)), "is not text"),
    ("a.csv.gz", gzip.compress(HEAD.encode())[:-12], "truncated or damaged gzip"),
    ("a.gct", GCT, "line 2: 2 genes are declared, but 1 follow"),
    ("a.gct", GCT.replace("2\t3\nN", "1\t4\nN"), "line 2: 4 samples are declared"),
    ("a.gct", "#1.2\n2\t3", "ends before its header"),
    ("a.gct", "#1.2\n", "ends before its dimensions"),
    ("a.gct", "#1.2\n1000000\t1000000\n", "too large"),
    ("a.res", "Description\tAccession\tS1\t\n\tx\n2\nd\tTP53\t1\tP\n", "line 3: 2 genes are declared"),
    ("a.txt", GEO + "TP53\t1\t2\t3\n", "is it truncated"),
    ("a.txt", GEO + "!series_matrix_table_end\n", "counts file as --data and this file as --labels"),
    ("a.soft", "^DATABASE = GeoMiame\n^SERIES = GSE1\n", "download the series matrix"),
    ("a.arff", "@relation r\n@attribute a numeric\n", "ends before its @data"),
    ("a.arff", "@relation r\n@attribute a numeric\n@data\n{0 1}\n", "sparse"),
    ("a.xlsx", b"PK\x03\x04 and no more", "not a readable workbook"),
    ("a.parquet", b"PAR1 and no more", "not a readable Parquet"),
    ("a.h5ad", b"\x89HDF and no more", "not an h5ad"),
    ("a.cls", "2 2 1\n", "give it as --labels"),
    ("a.rnk", "TP53\t1\n", "give it as --prior"),
]


@pytest.mark.parametrize(("name", "content", "expected"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults(name, content, expected, write, labels, refusal):
    message = refusal(write(name, content), labels)
    assert name in message
    assert expected in message


def test_things_that_are_not_there(tmp_path, refusal):
    assert "choose from golub, alon" in refusal("golob")
    assert "a.csv does not exist" in refusal(tmp_path / "a.csv")
    assert "without expression.csv.gz" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("value", "expected"), [(np.inf, "sample 'S2', gene 'KIT'"), ("x", "row 2, column 'KIT'")]
)
def test_faults_in_typed_tables(value, expected, labels, refusal):
    assert expected in refusal(
        pd.DataFrame({"KIT": [1, value, 3], "MYC": 1.0}, index=["S1", "S2", "S3"]), labels
    )


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.xlsx", "python_calamine", "excel"), ("a.h5ad", "anndata", "h5ad")]
)
def test_a_missing_extra_is_named(name, module, extra, write, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"litbayes[{extra}]" in refusal(write(name, b"PK\x03\x04"))


def test_an_oversized_gzip_file_is_refused_from_its_head(write, labels, refusal):
    # 5 GB once unpacked. The damaged end shows that the refusal did not come from reading it through.
    member = gzip.compress(b"TP53,1.2345678,2.2345678,3.2345678\n" * 300_000)
    assert "too large" in refusal(write("a.csv.gz", member * 480 + b"damage"), labels)


@pytest.mark.parametrize("limit", ["VALUES", "TEXT_BYTES", "ROWS", "LINE_LENGTH"])
def test_limits(limit, write, labels, refusal, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    assert "too large" in refusal(write("a.csv", HEAD), labels)
