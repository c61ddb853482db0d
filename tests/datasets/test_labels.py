"""Joining labels, and choosing samples and classes."""

import argparse

import pandas as pd
import pytest

from models.data_options import add_data_options, reading_options
from models.datasets import read_dataset

CLINIC = (
    "sample,stage,age,site\nS1,I,40,A\nS2,II,61.5,a\nS3,III,70,B\nS4,unknown,55,B\nS5,NA,18,B\nS9,I,1,A\n"
)


@pytest.fixture
def expression(write):
    def with_samples(*names):
        return write("x.csv", f"gene,{','.join(names)}\nTP53,{','.join(map(str, range(len(names))))}\n")

    return with_samples


@pytest.fixture
def study(write, expression):
    return expression("S1", "S2", "S3", "S4", "S5", "S6"), write("clinic.csv", CLINIC)


@pytest.mark.parametrize(
    "text",
    [
        "sample,label\nS2,B\nS3,B\nS1,A\n",
        "S2\tB\nS3\tB\nS1\tA\n",
        "label\nS2,B\nS3,B\nS1,A\n",
        "Cohort 2\n\nCLASS;Name\n B ; S2\nb;S3\nA;S1\n",
        "sample,S3,S2,S1\nlabel,B,B,A\n",
        "#Patient\tKind\n#STRING\tSTRING\nPATIENT_ID\tKIND\nS2\tB\nS3\tB\nS1\tA\n",
        "sample,label\nS2,B\nS3,B\nS1,A\nS1,A\n",
        "3 2 1\n# A B\n0 1 1\n",
        "3 2 1\n# B A\n1 0 0\n",
        "3 2 1\n# B A\nA B B\n",
        "3 2 1\n# A B\nx y y\n",
        '!Series_title\t"t"\n!Sample_geo_accession\tS3\tS2\tS1\n'
        "!Sample_characteristics_ch1\tage: 1\tclass: B\tage: 3\n"
        "!Sample_characteristics_ch1\tclass: B\t\tclass: A\n!series_matrix_table_begin\n",
    ],
)
def test_label_files(text, write, expression):
    data = read_dataset(expression("S1", "S2", "S3"), write("labels.txt", text))
    assert data.y.to_dict() == {"S1": "A", "S2": "B", "S3": "B"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sample,label\nS1,A\nS2,B\nS1,B\n", "lines 2, 4: 'S1' is repeated"),
        ("label\nA\nB\nB\n", "joined by name"),
        ("sample,label\nS1,A\nP2,B\nP3,B\n", "2 of the 3 samples"),
        ("sample,partner,label\nS1,S2,A\nS2,S3,B\nS3,S1,B\n", "--join-on"),
        ("sample,a,b\nS1,x,u\nS2,y,u\nS3,y,v\n", "--target: 'a' (x, y); 'b' (u, v)"),
        ("sample,age,batch\nS1,1,u\nS2,2,u\nS3,3,v\n", "--target"),
        ("2 2 1\n# A B\n0 1\n", "2 labels"),
        ("3 2 1\n# A B\n0 1\n", "3 samples are declared, but 2"),
        ("3 2 1\n# A B\n0 1 2\n", "names 2 classes"),
    ],
)
def test_faulty_label_files(text, expected, write, expression, refusal):
    message = refusal(expression("S1", "S2", "S3"), write("labels.txt", text))
    assert "labels.txt" in message
    assert expected in message


def test_numbered_samples_are_not_joined_to_a_row_count(write, expression):
    labels = write("labels.csv", ",sample,label\n1,3,C\n2,1,A\n3,9,B\n")
    assert read_dataset(expression("1", "2", "3"), labels).y.to_dict() == {"1": "A", "3": "C"}


def test_mangled_names_match_only_when_one_can_be_meant(expression):
    labels = {"1005": "A", "7-b": "B", "s3": "B", "9": "A"}
    data = read_dataset(expression("01005", "X7.b", "/bam/S3.sorted.bam", "09", "009"), labels)
    assert data.y.to_dict() == {"01005": "A", "X7.b": "B", "/bam/S3.sorted.bam": "B"}


@pytest.mark.parametrize("join_key", [12, "12", r"^(TCGA-\w+-\w+)-"])
def test_join_key_links_samples_to_patients(join_key, write, expression):
    labels = write("labels.csv", "patient,label\nTCGA-A1-0002,B\nTCGA-A1-0001,A\n")
    data = read_dataset(
        expression("TCGA-A1-0001-01", "TCGA-A1-0001-11", "TCGA-A1-0002-01"), labels, join_key=join_key
    )
    assert data.y.tolist() == ["A", "A", "B"]
    assert data.column("PATIENT").tolist() == ["TCGA-A1-0001", "TCGA-A1-0001", "TCGA-A1-0002"]


def test_every_sample_left_out_is_counted_with_its_reason(study):
    data = read_dataset(
        *study, target="Stage", where="age>=18", missing="Unknown", rename={"i": "early", "*": "late"}
    )
    assert data.y.to_dict() == {"S1": "early", "S2": "late", "S3": "late"}
    assert [note for note in data.notes if note.startswith("Left out")] == [
        f"Left out 1 sample with no row in {study[1]}: S6.",
        "Left out 1 sample with no value for stage: S5.",
        "Left out 1 sample whose class is declared missing: S4.",
    ]


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("SITE=a", "S1 S2"),
        (["site!=A", "age < 60"], "S4"),
        ({"stage": ["I", "III"]}, "S1 S3"),
        ("sample!=S1,S2", "S3 S4"),
    ],
)
def test_where(where, kept, study):
    assert read_dataset(*study, target="stage", where=where).X.index.tolist() == kept.split()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": "site=C"}, "no sample has site 'C'"),
        ({"where": "place=A"}, "stage, age, site"),
        ({"where": "site"}, "expects COLUMN=VALUE"),
        ({"where": "site>1"}, "compares numbers"),
        ({"where": "age>100"}, "Left out 5 samples outside age>100"),
        ({"rename": {"IV": "late"}}, "no sample has stage 'IV'"),
        ({"join_key": "("}, "not a regular expression"),
    ],
)
def test_a_mistyped_option_is_refused(options, expected, study, refusal):
    assert expected in refusal(*study, target="stage", **options)


def test_prediction_keeps_unlabelled_samples(study):
    y = read_dataset(*study, target="stage", need_labels=False).y
    assert y.isna().tolist() == [False] * 4 + [True] * 2


def test_classes_that_differ_in_case_can_be_kept_apart(expression):
    path, labels = expression("S1", "S2", "S3"), pd.Series({"S1": "Aa", "S2": "aa", "S3": "aa"})
    assert read_dataset(path, labels).y.tolist() == ["aa"] * 3
    assert read_dataset(path, labels, rename={"Aa": "het", "aa": "hom"}).y.tolist() == ["het", "hom", "hom"]


def test_annotation_with_decimal_commas(write, expression):
    labels = write("labels.csv", "sample;label;age\nS1;none;61,5\nS2;B;40\n")
    data = read_dataset(expression("S1", "S2"), labels)
    assert (data.y.tolist(), data.column("age").tolist()) == (["none", "B"], ["61.5", "40"])


def test_command_line_options_reach_the_reader(study):
    parser = argparse.ArgumentParser()
    add_data_options(parser, default_data="golub")
    assert (parser.parse_args([]).data, reading_options(parser.parse_args([]))) == (["golub"], {})
    options = "--target stage --where age>41 --rename II,III=late --genes-in rows --decimal ."
    arguments = parser.parse_args(["--data", str(study[0]), "--labels", str(study[1]), *options.split()])
    assert read_dataset(arguments.data, **reading_options(arguments)).y.tolist() == [
        "late",
        "late",
        "unknown",
    ]
