import gzip

import numpy as np
import pytest

from models.errors import InputError
from models.literature import load_prior

GENES = ["MYC", "KRAS", "EGFR", "ALB", "INS", "ACTB"]
# Every file ranks MYC, KRAS and EGFR in that order.
FILES = {
    "list.txt": "MYC\nKRAS\nEGFR\n",
    "header.txt": "Gene Symbol\nMYC\n\nKRAS\nEGFR\nMYC\n",
    "line.csv": "MYC, KRAS, EGFR\n",
    "entrez.txt": "4609\n3845\n1956\n",
    "scores.csv": "gene,score\nEGFR,1\nMYC,3\nKRAS,2\nALB,NA\n",
    "ranks.csv": "Gene,Rank\nEGFR,3\nMYC,1\nKRAS,2\n",
    "numbered.csv": "1,MYC\n2,KRAS\n3,EGFR\n",
    "bare.tsv": "EGFR\t0.1\nMYC\t7\nKRAS\t2.5\n",
    "unnamed.csv": "hit,strength\nEGFR,0.1\nMYC,7\nKRAS,2.5\n",
    "r.csv": '"","x"\n"1","MYC"\n"2","KRAS"\n"3","EGFR"\n',
    "pandas.csv": ",symbol,strength\n0,EGFR,0.1\n1,MYC,7\n2,KRAS,2.5\n",
    "limma.csv": ",logFC,P.Value\nEGFR,9,0.5\nMYC,1,1e-9\nKRAS,-2,0.01\n",
    "changes.csv": "gene,log2FoldChange\nEGFR,0.5\nMYC,-3\nKRAS,2\n",
    "german.csv": "\ufeffgene;score\r\nEGFR;0,75\r\nMYC;1.010,5\r\nKRAS;2,125\r\n",
    "thousands.tsv": "gene\tscore\nEGFR\t900.5\nMYC\t12,500.5\nKRAS\t1,200\n",
    "titled.csv": "My screen,\n,\ngene,score\nEGFR,1\nMYC,3\nKRAS,2\n",
    "signed.rnk": "# a comment\nKRAS\t2\nEGFR\t0.1\nMYC\t-3\n",
    "whole.rnk": "EGFR\t1\nKRAS\t2\nMYC\t3\n",
    "sets.gmt": "a\tna\tMYC\tKRAS\tEGFR\t\nb\t\tMYC\tKRAS\nc\tna\tMYC\tMYC\n",
    "targets.tsv": "symbol\tglobalScore\tchembl\nKRAS\t0.7\t1\nMYC\t0.8\tNo data\nEGFR\t0.1\t0.9\n",
    "download.csv": "targetId,score\nENSG00000136997,.9\nENSG00000133703,.5\nENSG00000146648,.1\n",
    "cancermine.tsv": (
        "matching_id\trole\tcancer_normalized\tgene_entrez_id\tgene_normalized\tcitation_count\n"
        "a\tOncogene\tlung cancer\t3845\tKRAS\t5\nb\tOncogene\tlymphoma\t4609\tMYC\t4\n"
        "c\tDriver\tleukemia\t4609\tMYC\t3\nd\tDriver\tlung cancer\t1956\tEGFR\t1\n"
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_file_gives_the_same_prior(write, name):
    z = load_prior(write(name, FILES[name])).for_genes(GENES).z[:, 0]
    assert z[0] > z[1] > z[2] > 0
    assert (z[3:] == 0).all()


@pytest.mark.parametrize("name", ["scores.csv", "sets.gmt"])
def test_a_file_may_be_compressed(tmp_path, write, name):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(FILES[name].encode()))
    plain, packed = (
        load_prior(path).for_genes(GENES) for path in (write(name, FILES[name]), tmp_path / f"{name}.gz")
    )
    np.testing.assert_array_equal(plain.z, packed.z)


def test_a_gene_set_favours_its_members_equally(write):
    z = load_prior(write("one.gmt", "a\tna\tMYC\tKRAS\n")).for_genes(GENES).z[:, 0]
    assert z[0] == z[1] > z[2] == 0


def test_a_ranking_of_symbols_reaches_probes_and_the_reverse(write):
    assert (
        load_prior(write("a.txt", "CD33\nZYX\n")).for_genes(["M23197_at", "X95735_at", "1000_at"]).n_ranked
        == 2
    )
    assert load_prior(write("b.txt", "M23197_at\n")).for_genes(["CD33", "ZYX"]).n_ranked == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("gene,score\n", "no genes"),
        ("gene,score\nMYC,NA\n", "no gene a score"),
        ("gene,score\nMYC,1\nKRAS,high\n", "'high' in column score"),
        ("gene\tscore\nMYC\t900\nKRAS\t1,200\n", "line 3: '1,200' in column score is unclear"),
        ("gene\tscore\nMYC\t0.9\nKRAS\t12,5\n", "unclear"),
        ("MYC,#DIV/0!\nKRAS,2.5\nEGFR,1\n", "line 1: '#DIV/0!'"),
        ("gene,score\nMYC,inf\n", "finite"),
        ("MYC,3\nKRAS,2\nEGFR,1\n", "ranks or scores"),
        ("gene,a,b\nMYC,5,2\nKRAS,3,4\n", "several numeric columns"),
        ("gene,score,score\nMYC,5,2\n", "more than one column"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        load_prior(write("bad.csv", text))
