import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import auc, roc_auc_score

from models.report.roc import plot_roc


def predictions(classes):
    random = np.random.default_rng(0)
    p = random.integers(1, 5, (120, len(classes)))
    table = pd.DataFrame(p / p.sum(axis=1, keepdims=True), columns=[f"p_{name}" for name in classes])
    return table.assign(label=random.choice(list(classes), 120), repeat=np.arange(120) % 3)


def test_the_area_drawn_is_the_mean_of_the_repeats_areas():
    table = predictions("ab")
    (panel,) = plot_roc({"_first $1$": table}, "a").axes
    expected = np.mean(
        [roc_auc_score(rows["label"] == "a", rows["p_a"]) for _, rows in table.groupby("repeat")]
    )
    assert auc(*panel.lines[1].get_data()) == pytest.approx(expected)
    assert panel.get_legend().texts[0].get_text() == rf"_first \$1\$ (AUC {expected:.2f})"


def test_many_classes_get_a_panel_each():
    titles = [panel.get_title() for panel in plot_roc({"model": predictions("abcd")}, None).axes]
    assert titles == [f"{name} against the rest" for name in "abcd"]
