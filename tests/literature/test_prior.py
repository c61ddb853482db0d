import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from models.errors import InputError
from models.literature import PriorDoesNotApply, bundled_priors, load_prior, rank_genes

GENES = [f"g{number}" for number in range(200)]


def test_z_is_the_normal_score_of_the_rank_with_ties_equal_and_unranked_neutral():
    scores = pd.Series([9, 7, 7, 6, 5, 4, 3, 2, 1, 0], GENES[:10])
    prior = load_prior(scores).for_genes(GENES[:11])
    ranks = np.array([10, 8.5, 8.5, 7, 6, 5, 4, 3, 2, 1])
    np.testing.assert_allclose(prior.z[:, 0], [*norm.ppf((ranks - 0.5) / 10), 0])
    np.testing.assert_array_equal(prior.score[:, 0], [*scores, np.nan])
    assert (prior.n_ranked, prior.trust) == (10, ((0.5, 1.0),))
    assert "10 of 11 genes (91%)" in prior.coverage


@pytest.mark.parametrize("total", [60, 200])
def test_the_last_gene_of_a_shortlist_is_above_the_unlisted(total):
    z = load_prior(pd.Series(np.arange(50, 0, -1), GENES[:50])).for_genes(GENES[:total]).z[:, 0]
    assert (np.diff(z[:51]) < 0).all()
    assert (z[50:] == 0).all()


def test_bundled_priors_keep_the_models_defaults_and_agree_with_the_rank_command(human):
    assert bundled_priors() == ["cancer", "leukemia", "paper-count"]
    expected = {"cancer": human.score, "paper-count": human.papers}
    expected["leukemia"] = rank_genes("leukemia").set_index("symbol").score[human.symbol]
    for name, scores in expected.items():
        prior = load_prior(name).for_genes(human.symbol)
        np.testing.assert_array_equal(prior.score[:, 0], scores)
        assert (prior.log_total, prior.shape, prior.scale, prior.slab, prior.mean, prior.p_up) == (None,) * 6


def test_probes_of_one_gene_get_one_prior_whatever_the_order(human):
    genes = ["CD33", "M23197_at", *human.symbol[:50]]
    z = load_prior("leukemia").for_genes(genes).z
    assert z[0] == z[1]
    np.testing.assert_array_equal(load_prior("leukemia").for_genes(genes[::-1]).z, z[::-1])


def test_several_sources_each_keep_a_ranking_and_a_trust(human):
    own = pd.Series([2.0, 1.0], ["MYC", "KRAS"])
    prior = load_prior(["cancer", "asthma", own, own]).for_genes(human.symbol)
    assert prior.rankings == ("cancer", "asthma", "scores", "scores 4")
    assert prior.z.shape == (2000, len(prior.trust)) == (2000, 4)
    np.testing.assert_array_equal(prior.z[:, 1:2], load_prior("asthma").for_genes(human.symbol).z)
    assert f"'asthma' matches the annotation of {(rank_genes('asthma').matches > 0).sum()} " in prior.coverage


def test_take_keeps_the_values_of_the_chosen_genes(human):
    whole = load_prior("cancer").for_genes([*human.symbol, "unheard of"])
    part = whole.take([2000, 3])
    np.testing.assert_array_equal(part.z, whole.z[[2000, 3]])
    assert "1 of 2 genes" in part.coverage


def test_shuffling_deals_the_same_scores_among_the_ranked_genes(human):
    genes, prior = ["unheard of", *human.symbol], load_prior("cancer")
    plain, first, again, other = (
        each.for_genes(genes).z[:, 0]
        for each in (prior, prior.shuffled(1), prior.shuffled(1), prior.shuffled(2))
    )
    assert first[0] == 0
    np.testing.assert_array_equal(np.sort(first), np.sort(plain))
    np.testing.assert_array_equal(first, again)
    assert max(abs(np.corrcoef(first, z)[0, 1]) for z in (plain, other)) < 4 / np.sqrt(len(genes))


def test_a_shuffled_gene_set_lists_other_genes():
    z = load_prior(pd.Series(1.0, GENES[:20])).shuffled(0).for_genes(GENES).z
    assert np.count_nonzero(z) == 20
    assert np.count_nonzero(z[:20]) < 10


def test_a_prior_can_be_copied_and_pickled_but_not_changed(human):
    prior = load_prior("cancer")
    assert copy.deepcopy(prior) is prior
    z = prior.for_genes(human.symbol).z
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(prior)).for_genes(human.symbol).z, z)
    with pytest.raises(ValueError, match="read-only"):
        z[0] = 1


def test_the_notebook_view_escapes_names():
    page = load_prior(pd.Series([1.0], ["<i>gene"], name="<script>"))._repr_html_()
    assert "&lt;script&gt;" in page
    assert "&lt;i&gt;gene" in page


def test_a_prior_that_covers_almost_nothing_shows_both_sides():
    with pytest.raises(PriorDoesNotApply, match=r"covers 1 of 201 genes.*spot1000, spot1001.*TP53"):
        load_prior("cancer").for_genes([*(f"spot{1000 + number}" for number in range(200)), "M23197_at"])


def test_entrez_ids_do_not_meet_row_numbers(write):
    prior = load_prior(write("own.csv", "entrez,score\n672,2\n675,1\n"))
    assert prior.for_genes(["BRCA1", "BRCA2", "MYC"]).n_ranked == 2
    with pytest.raises(PriorDoesNotApply):
        prior.for_genes(range(1, 758))


@pytest.mark.parametrize("name", ["cancer.tsv", "priors/cancer", "lung_cancer", "./asthma", "asthma.TXT"])
def test_a_mistyped_file_name_is_never_a_query(name):
    with pytest.raises(InputError, match="no such file"):
        load_prior(name)


@pytest.mark.parametrize("source", [None, [], 3, pd.Series(["TP53"]), pd.DataFrame({"a": [1, 2]})])
def test_other_things_are_refused_in_one_line(source):
    with pytest.raises(InputError, match=r"\A[^\n]*prior[^\n]*\Z"):
        load_prior(source)


def test_remembered_names_follow_the_genes_and_their_symbols():
    prior, genes, symbols = load_prior("cancer"), pd.Index(["TP53", "KRAS", "probe"]), {}
    first = prior.for_genes(genes, symbols=symbols)
    assert prior.for_genes(genes.copy()) is first and first.n_ranked == 2
    np.testing.assert_array_equal(prior.for_genes(genes[::-1]).score, first.score[::-1])
    symbols["probe"] = "MYC"
    assert prior.for_genes(genes, symbols=symbols).n_ranked == 3
