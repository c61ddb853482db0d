from pathlib import Path

import pytest

import models
from models.evaluation.metrics import Interval
from models.evaluation.significance import across_datasets
from models.workflows.reproductions import PAPERS, blr
from models.workflows.reproductions.page import verdict_on_all, verdict_on_gain
from models.workflows.reproductions.run import published
from models.workflows.reproductions.trials import Trials

REPORTS = Path(__file__).parents[2] / "reports"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("accuracy", [91.60, 90.25, 87.21, 78.97, 87.82, 87.39, 89.61, 80.67, 92.25, 85.89]),
        ("bacc", [91.95, 91.64, 88.88, 73.82, 85.81, 84.15, 88.77, 68.45, 92.13, 81.94]),
        ("auc", [88.08, 85.72, 80.67, 74.98, 88.16, 88.57, 92.18, 68.60, 89.38, 89.38]),
    ],
)
def test_avalis_tables_give_their_printed_means_and_t_tests(name, printed):
    scores = blr.published_scores(name)
    assert list(100 * scores.mean()) == pytest.approx(printed, abs=0.01)
    p = across_datasets(scores, blr.MAIN)["p_t"]
    assert p.to_dict() == pytest.approx(published("avali_tests").loc["t", name].to_dict(), abs=0.01)


def test_the_mislabelled_metrics_are_found_from_the_published_figures():
    implied = blr.implied_metrics()
    assert list(implied.index[~implied["match"]]) == ["LungSPORE"]
    # Golub's one error is an AML called ALL.
    assert implied.at["Golub", "balanced accuracy"] == pytest.approx((1 + 24 / 25) / 2)
    assert implied.at["Golub", "mean precision"] == pytest.approx((47 / 48 + 1) / 2)


def test_verdicts():
    gains = Interval(2, 1, 3), Interval(1, 0, 3), Interval(-2, -3, -1)
    assert [verdict_on_gain(gain) for gain in gains] == ["agrees", "within chance", "does not agree"]
    found = [verdict_on_all(parts) for parts in ([], [True], [True, False], [False])]
    assert found == ["not tested", "agrees", "agrees in part", "does not agree"]


def test_studies_add_samples_while_repeats_add_no_evidence_and_leaky_twins_stay_apart():
    options = {"genes": 20, "cv": 3, "jobs": 1, "also_select_before_splitting": True}
    result = models.compare_models(["alon", "alizadeh"], "knn", **options)
    trials, calls = Trials(result.outcomes), result.metrics.query("model == 'knn' and metric == 'accuracy'")
    honest = trials(model="knn")
    assert honest.predictions["sample"].nunique() == 62 + 62
    assert honest.score() == pytest.approx(calls["estimate"].mean())
    assert list(trials(True).table("study", "model")["knn"]) == pytest.approx(
        list(calls["if_selected_before_splitting"])
    )
    assert (honest + honest).interval() == pytest.approx(honest.interval(), abs=0.01)


@pytest.mark.parametrize("paper", PAPERS)
def test_the_kept_reports_are_full_small_and_indexed(paper):
    html = (REPORTS / "papers" / f"{paper}.html").read_text(encoding="utf-8")
    assert len(html) < 500_000
    assert "--quick" not in html
    assert f"(papers/{paper}.html)" in (REPORTS / "README.md").read_text(encoding="utf-8")
