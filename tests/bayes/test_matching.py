import pandas as pd
import pytest

from models.bayes.matching import match_genes


def match(given, known, repeated=(), symbols=({}, {})):
    return match_genes(pd.Index(given), pd.Index(known), symbols=lambda: symbols, repeated=repeated)


@pytest.mark.parametrize(
    ("given", "known"),
    [
        ("M27891_at", "M27891"),
        ("X85116", "X85116_rna1_s_at"),
        ("tp53", "TP53"),
        ("ENSMUSG00000000049.11", "ENSMUSG00000000049.9"),
        ("ENSG00000141510", "ENSG00000141510.16"),
        ("X31307_at", "31307_at"),
        ("HLA.DRA", "HLA-DRA"),
        ("TP53", "ENSG00000141510"),
        ("2-Sep", "SEPTIN2"),
    ],
)
def test_another_name_for_the_same_gene_matches(given, known):
    assert match([given], [known]).renamed == {given: known}


@pytest.mark.parametrize(
    ("given", "known"),
    [
        (["M27891_at", "M27891_s_at"], ["M27891"]),
        (["TP53"], ["tp53", "Tp53"]),
        (["KIT", "ZYX", "M27891_s_at"], ["KIT", "ZYX", "M27891_at"]),
        (["TP53", "TP53.1", "TP53.2"], ["TP53", "TP53#2", "TP53#3"]),
    ],
)
def test_a_doubtful_name_does_not(given, known):
    assert match(given, known).renamed == {}


def test_carried_symbols_bridge_platforms():
    found = match(
        ["q7", "q9"], ["p1", "p2"], symbols=({"q7": "KIT", "q9": "ZYX"}, {"p1": "ZYX", "p2": "KIT"})
    )
    assert found.renamed == {"q7": "p2", "q9": "p1"}
    assert found.other_platform


def test_exact_names_need_no_symbols():
    assert match_genes(pd.Index(["b", "c", "a"]), pd.Index(["a", "b"]), symbols=pytest.fail).renamed == {}


def test_repeats_are_trusted_only_in_the_training_order():
    known = ["a", "b", "a#2", "c"]
    assert match(["a", "a#2", "c"], known, ["a"]).set_aside == []
    assert match(["c", "a", "b", "a#2"], known, ["a"]).set_aside == ["a", "a#2"]
    assert match(["a", "b", "b#2", "c"], known, ["b"]).set_aside == ["b"]
