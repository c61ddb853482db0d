from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from models import InputError, compare_models, load_dataset

HOSTILE = "=<script>alert(1)</script> $x_$"


def test_the_report_opens_offline_with_every_plot_and_keeps_text_as_text(tmp_path, open_page):
    alon = load_dataset("alon")
    data = replace(alon, name=HOSTILE, y=alon.y.replace("tumor", HOSTILE), positive=HOSTILE)
    grid = {"select": "sam,rank", "genes": "10,50", "cv": 3, "also_select_before_splitting": True, "jobs": 1}
    result = compare_models(data, {HOSTILE: "logitboost"}, **grid, out=tmp_path)
    page = open_page(tmp_path / "report.html", width=420)
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    assert page.locator("script").count() == 0
    rows = page.locator("#leaderboard-1 tbody tr td:first-child").all_inner_texts()
    assert rows == list(result.leaderboard["method"])
    assert "if selected before splitting" in page.locator("#leaderboard-1 thead").inner_text()
    assert pd.read_csv(tmp_path / "leaderboard.csv")["dataset"][0] == f"'{HOSTILE}"
    assert "<script>" not in result._repr_html_()


@pytest.mark.parametrize("metric", ["balanced_accuracy", "log_loss"])
def test_the_verdict_reports_a_null_result_as_one(tmp_path, metric):
    real = load_dataset("alizadeh")
    null = replace(real, y=real.y.iloc[np.random.default_rng(0).permutation(62)].set_axis(real.y.index))
    options = {"genes": 50, "metric": metric, "jobs": 1, "out": tmp_path}
    result = compare_models({"real": real, "null": null}, "knn", **options)
    first, second = (tmp_path / "report.html").read_text().split("</div>")[0].split("<h3>")[1:]
    assert "Clearly better than guessing: 1 of 1" in first
    assert "No method is clearly better than guessing" in second
    with pytest.raises(InputError, match="nothing to show"):
        result.plot_rounds()
