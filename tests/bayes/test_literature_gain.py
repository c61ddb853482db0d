"""A small run of benchmarks/planted.py."""

import pytest

from benchmarks.planted import SCENARIOS, Scenario, simulate


@pytest.fixture(scope="module")
def results():
    return simulate(Scenario(samples=100, genes=200, planted=10, effect=1.0), 8)


@pytest.mark.parametrize("ranking", ["shuffled", "reversed"])
def test_a_wrong_ranking_costs_at_most_two_percent(results, ranking):
    assert results["log_loss", ranking].mean() <= 1.02 * results["log_loss", "none"].mean()


def test_a_true_ranking_finds_more_genes_and_predicts_better(results):
    for figure, better in [("recovery", 1), ("log_loss", -1)]:
        gain = better * (results[figure, "true"] - results[figure, "none"])
        assert gain.mean() > 2 * gain.sem()


def test_with_many_detectable_genes_trust_tells_the_rankings_apart():
    result = simulate(SCENARIOS["many"], 1).iloc[0]
    assert result["detected", "none"] >= 20
    assert result["trust_high", "reversed"] < 0 < result["trust_low", "true"]
    assert result["trust_high", "shuffled"] < result["trust_low", "true"]
