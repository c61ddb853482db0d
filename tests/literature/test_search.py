import numpy as np
import pytest

from models.bundled import PRIORS
from models.errors import InputError
from models.literature import rank_genes
from models.literature.cocitation import spread


def matched(query):
    return set(rank_genes(query).query("matches > 0").symbol)


def test_spreading_equals_the_formula_with_a_dense_matrix():
    rng = np.random.default_rng(0)
    papers = [rng.choice(25, rng.integers(2, 7), replace=False) for _ in range(60)]
    hits = rng.poisson(0.5, 30)
    shared = np.zeros((30, 30))
    for genes in papers:
        shared[np.ix_(genes, genes)] += 1 / (len(genes) - 1)
    np.fill_diagonal(shared, 0)
    seed, degree = np.log(1 + hits), shared.sum(axis=1)
    mean = degree @ seed / degree.sum()
    observed = shared @ seed + 0.001 * degree * mean
    near = np.log(1 + observed**0.6 * (observed / (degree * mean + 1)) ** 0.4)
    expected = seed / seed[degree > 0].std() + near / near[degree > 0].std()
    paper = np.repeat(np.arange(60), [len(genes) for genes in papers])
    np.testing.assert_allclose(spread(hits, paper, np.concatenate(papers)), expected)


def test_every_gene_is_ranked_with_its_evidence():
    table = rank_genes("cystic fibrosis")
    best = table.iloc[0]
    assert (best.symbol, best.gene_id, best["rank"]) == ("CFTR", 1080, 1)
    assert "Cystic fibrosis [" in best.evidence
    assert best.papers > 1000
    assert best.pubmed == "https://pubmed.ncbi.nlm.nih.gov/?term=CFTR+AND+%28%28cystic+fibrosis%29%29"
    assert len(table) > 60_000
    assert table.score.is_monotonic_decreasing
    assert ((table.evidence != "") == (table.matches > 0)).all()
    assert (table.groupby("score")["rank"].nunique() == 1).all()


@pytest.mark.parametrize(
    ("query", "same"),
    [
        ("leukemia", "Leukaemias"),
        ("tumor", "tumours"),
        ("metastasis", "metastases"),
        ("edema", "oedema"),
        ("Alzheimer disease", "Alzheimer\u2019s disease"),
        ("type 2 diabetes", "diabetes type II"),
        ("sjogren", "Sjögren"),
        ("lung cancer", "cancer of the lung"),
        ("asthma, eczema", "eczema OR asthma"),
        ("cancer", "cancer, tumor, neoplasm, carcinoma, oncogene"),
    ],
)
def test_spellings_of_a_query_rank_alike(query, same):
    assert rank_genes(query)[["symbol", "score"]].equals(rank_genes(same)[["symbol", "score"]])


def test_phrases_narrow_and_alternatives_widen():
    assert matched('"lung cancer"') < matched("lung cancer") < matched("lung")
    assert matched("asthma, eczema") == matched("asthma") | matched("eczema")


def test_words_far_apart_in_a_description_are_no_phrase():
    assert "CYP4V2" in matched("multiple") & matched("sclerosis")
    assert "CYP4V2" not in matched("multiple sclerosis")


def test_tumor_necrosis_factor_is_not_about_tumors():
    assert "LTA" in matched("tumor necrosis factor") - matched("tumor")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("leukemai", "did you mean leukemia"),
        ("asthma, leukemai", "did you mean leukemia"),
        ("triple negative breast cancer", "try 'breast cancer'"),
        ("cancer.tsv", "file name"),
        ("the", "no word"),
        ("", "no word"),
        ("cancer NOT lung", "NOT is not supported"),
        ('"small cell" lung', "quote a whole alternative"),
        ("cell " * 100, "at most"),
    ],
)
def test_a_query_that_cannot_be_answered_is_refused(query, message):
    with pytest.raises(InputError, match=message):
        rank_genes(query)


def test_the_bundled_index_is_small():
    assert sum(path.stat().st_size for path in PRIORS.rglob("*")) < 8e6
