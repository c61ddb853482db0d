"""Files as people save them."""

import numpy as np
import pandas as pd
import pytest

from models.datasets import read_dataset
from models.datasets.text import read_table

CLEAN = "gene,S1,S2,S3\nTP53,1.5,2000,-3\nKIT,4,,6.25\n"
SAVED = {
    "semicolons and decimal commas": "gene;S1;S2;S3\nTP53;1,5;2.000;-3\nKIT;4;#N/A;6,25\n",
    "quoted decimal commas": 'gene,S1,S2,S3\nTP53,"1,5",2000,-3\nKIT,4,null,"6,25"\n',
    "thousands": 'gene,S1,S2,S3\nTP53,1.5,"2,000",\u22123\nKIT,4,NA,6.25\n',
    "byte-order mark": "\ufeff" + CLEAN,
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "titles": "Leukemia study\nExported,2024-01-02\n\n" + CLEAN,
    "padded titles": "Leukemia study,,,\n,,,\n" + CLEAN,
    "comments": "# made by a, b, c, d\n#x\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "stray spaces": CLEAN.replace(",", " , ").replace(",  ,", ", n/a ,"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": "gene,S1,S2,S3\nTP53,1.5,2000,-3,\nKIT,4,,6.25,\n",
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "R's short header": CLEAN.removeprefix("gene,"),
    "R's short header, saved again": CLEAN.removeprefix("gene,").replace("S3", "S3,"),
    "R's row numbers": '"","gene","S1","S2","S3"\n"1","TP53",1.5,2000,-3\n"2","KIT",4,NA,6.25\n',
    "aligned": "gene   S1   S2  S3\nTP53  1.5 2000  -3\nKIT     4   NA  6.25\n",
    "names last": "S1,S2,S3,gene\n1.5,2000,-3,TP53\n4,,6.25,KIT\n",
    "line break in a cell": 'gene,about,S1,S2,S3\nTP53,"a\nb",1.5,2000,-3\nKIT,5" end,4,,6.25\n',
    "calls": "Gene Description,Gene Accession Number,S1,call,S2,call,S3,call\n"
    "a,TP53,1.5,P,2000,P,-3,A\nb,KIT,4,M,,A,6.25,P\n",
    "p-values": "id,S1,S1 Detection Pval,S2,S3\nTP53,1.5,0.1,2000,-3\nKIT,4,0.2,,6.25\n",
    "featureCounts": "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tS1\tS2\tS3\n"
    "TP53\t17;17\t1;9\t5;12\t-;-\t9\t1.5\t2000\t-3\nKIT\t4\t1\t5\t+\t5\t4\t\t6.25\n",
    "totals": CLEAN + "Total,5.5,2000,3.25\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_saved_equals_the_clean_one(text, write, labels):
    data = read_dataset(write("a.csv", text), labels)
    assert (data.X.index.tolist(), data.X.columns.tolist()) == (["S1", "S2", "S3"], ["TP53", "KIT"])
    np.testing.assert_array_equal(data.X, [[1.5, 4], [2000, np.nan], [-3, 6.25]])


@pytest.mark.parametrize(
    ("cell", "decimal", "value"), [("1,234", ",", 1.234), ("1,234", ".", 1234), ("1.234", ",", 1234)]
)
def test_an_ambiguous_mark_is_asked_for(cell, decimal, value, write, labels, refusal):
    path = write("a.csv", f"gene;S1;S2;S3\nTP53;1;2;3\nKIT;4;{cell};6\n")
    assert f"line 3, column 'S2': {cell} could be" in refusal(path, labels)
    assert read_dataset(path, labels, decimal=decimal).X.loc["S2", "KIT"] == value


def test_a_late_decimal_comma_and_a_late_fault_are_both_seen(write, labels, refusal, monkeypatch):
    monkeypatch.setattr("models.datasets.grid._BLOCK_LENGTH", 50)
    text = "gene;S1;S2;S3\n" + "".join(f"G{number};1;2;3\n" for number in range(300)) + "KIT;1,5;2;3\n"
    assert read_dataset(write("a.csv", text), labels).X.loc["S1", "KIT"] == 1.5
    assert "line 303, column 'S3': '2.5'" in refusal(write("a.csv", text + "MYC;1;2;2.5\n"), labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_table(encoding, write):
    table = read_table(write("a.txt", "My genes\n\nsymbol;note\n007 ; Köln\nNA\n", encoding))
    assert table.to_dict("index") == {4: {"symbol": "007", "note": "Köln"}, 5: {"symbol": "NA", "note": ""}}


def test_read_table_without_a_header(write):
    assert read_table(write("a.txt", "# best first\nTP53\nKIT\n"), header=False)[0].tolist() == [
        "TP53",
        "KIT",
    ]


def test_sheets(tmp_path, refusal):
    book = tmp_path / "book.xlsx"
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame([["TP53", 1.5, 2]], columns=["gene", 11, 12]).to_excel(
            writer, sheet_name="values", index=False, startrow=2, startcol=1
        )
        pd.DataFrame({"id": [12, 11], "class": [1, 0]}).to_excel(writer, sheet_name="Patients", index=False)
    assert "several sheets (values, Patients)" in refusal(book)
    assert "no table on a sheet 'x'" in refusal(f"{book}#x")
    data = read_dataset(f"{book}#values", f"{book}#patients")
    assert (data.y.to_dict(), data.X["TP53"].tolist()) == ({"11": "0", "12": "1"}, [1.5, 2])


def test_text_named_like_a_workbook(write, labels):
    assert read_dataset(write("a.xls", CLEAN.replace(",", "\t")), labels).X.shape == (3, 2)
