import numpy as np
import pandas as pd
import pytest

import models
from models.bayes.equation import equation_table
from models.files import write_table

QUICK = {"precision": "prediction", "random_state": 0, "n_jobs": 1}


def study(classes):
    rng = np.random.default_rng(0)
    y = np.arange(60) % classes
    logs = rng.normal(size=(60, 80)) + rng.normal(6, 1, 80) + 1.5 * y[:, None] * (np.arange(80) < 3)
    X = pd.DataFrame(np.exp(logs).round(), columns=[f"g{at}" for at in range(80)]).assign(g9=7.0)
    X.iloc[50:, 0] *= 1000  # far enough to be clipped
    return X.assign(age=rng.normal(60, 9, 60), site=rng.choice(["north", "south"], 60)), np.array(
        list("bca")
    )[y]


def by_hand(table, X):
    """The linear predictor (row, sample), following the manual and using nothing but the table."""
    genes = table[table["kind"].isin(["gene", "reference"])].set_index("term")
    x, offset = X[genes.index], genes["offset"]
    match genes["transform"].iloc[0]:
        case "log":
            x = np.log2(x.clip(lower=0) + offset)
        case "counts":
            x = np.log2(x.div((x / genes["reference"]).where(x > 0).median(axis=1), axis=0) + offset)
        case "rank":
            x = x.rank(axis=1) / (len(genes) + 1)
        case "dettling":
            x = np.log10(x.clip(100, 16000))
            x = x.sub(x.mean(axis=1), axis=0).div(x.std(axis=1), axis=0)
    total = 0
    for row in table[table["kind"].isin(["intercept", "covariate", "gene"])].to_dict("records"):
        value = np.ones(len(X))
        if row["kind"] == "gene":
            value = ((x[row["term"]] - row["mean"]) / row["sd"]).clip(-row["limit"], row["limit"])
            if "square" in row:
                value = row["constant"] + row["linear"] * value + row["square"] * value**2
        elif row["kind"] == "covariate":
            value = X[row["term"]] if pd.isna(row["level"]) else X[row["term"]] == row["level"]
            value = (value - row["mean"]) / row["sd"]
        total += np.outer([row[name] for name in row if name.startswith("coefficient")], value)
    return total


@pytest.mark.parametrize(
    ("name", "classes", "settings"),
    [
        ("SBGG", 2, {"transform": "log", "positive": "b"}),
        ("SBGG", 2, {"transform": "counts", "genes": 10}),
        ("SBGG", 2, {"transform": "rank", "panel": 2}),
        ("SBGG", 3, {"transform": "dettling"}),
        ("Horseshoe", 3, {"transform": "log", "order": ["b", "c", "a"], "link": "probit"}),
        ("BLR", 2, {"transform": "log", "features": "likelihood-ratio"}),
        ("BLR", 2, {"transform": "none", "scale": "norm", "inference": "map"}),
    ],
)
def test_the_written_table_alone_gives_the_linear_predictor(name, classes, settings, tmp_path):
    X, y = study(classes)
    model = getattr(models, name)(covariates=["age", "site"], **QUICK, **settings).fit(X[:45], y[:45])
    write_table(equation_table(model), tmp_path / "equation.csv")
    table = pd.read_csv(tmp_path / "equation.csv")
    expected = model.linear_predictor(model.design(X[45:], check=False)).mean(axis=0)
    np.testing.assert_allclose(by_hand(table, X[45:]), expected, atol=1e-4)
    if "order" in settings:
        cuts = table[table["kind"] == "cutpoint"]
        assert cuts["term"].tolist() == ["probit P(class >= c)", "probit P(class >= a)"]
        np.testing.assert_allclose(cuts["coefficient"], model.stacked("cutpoints").mean(axis=0), atol=1e-5)


def test_a_model_without_genes_has_only_its_other_terms():
    X, y = study(2)
    model = models.SBGG(genes=[], covariates=["age"], transform="log", **QUICK).fit(X.drop(columns="site"), y)
    assert equation_table(model)["kind"].tolist() == ["intercept", "covariate"]
