import json
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest

import models
from models import InputError
from models.datasets import read_chunks
from models.predict import main

QUICK = {"precision": "prediction", "random_state": 0, "n_jobs": 1}
CLASSES = np.array(["<script>alert(1)</script>", "=1+1"])
KEY = "<img src=x onerror=alert(1)>"


def study(n, seed):
    """Raw intensities of 300 genes, the first of which decides the class."""
    rng = np.random.default_rng(seed)
    codes = np.arange(n) % 2
    logs = rng.normal(np.linspace(9, 4, 300), 0.5, (n, 300))
    logs[:, 0] += 3 * codes
    genes = [KEY, *(f"probe{at}" for at in range(1, 300))]
    X = pd.DataFrame(
        np.exp2(logs).round(2), pd.Index([f"{seed}-{at:03}" for at in range(n)], name="sample"), genes
    )
    return X, pd.Series(CLASSES[codes], X.index, name="diagnosis")


TRAIN, NEW = study(40, 0), study(20, 1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("predict") / "model.nc"
    models.SBGG(**QUICK).fit(*TRAIN).save(path)
    return path


@pytest.fixture(scope="module")
def model(saved):
    return models.load(saved)


@pytest.fixture
def run(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NEW[0].T.to_csv("new.csv")
    NEW[1].to_csv("labels.csv")
    return lambda *options: main([str(saved), "--data", "new.csv", *options])


def probabilities(result):
    return result.table.filter(regex="^p_").to_numpy()


def test_the_command_writes_calls_metrics_and_a_page_with_text_kept_as_text(run, model, tmp_path, open_page):
    assert run("--labels", "labels.csv", "--prevalence", "0.1") == 0
    table = pd.read_csv("predictions.csv")
    assert table["sample"].tolist() == NEW[0].index.tolist()
    assert table["predicted"].tolist() == [CLASSES[0], "'=1+1"] * 10
    np.testing.assert_allclose(table["p_=1+1"], model.predict_proba(NEW[0])[:, 1], atol=1e-7)
    interval = model.predict_interval(NEW[0])[..., 1]
    np.testing.assert_allclose(table[["lower_=1+1", "upper_=1+1"]].T, interval, atol=1e-7)
    assert [text.split(" (")[0] for text in table["genes_for"]] == [f"{KEY} low", f"{KEY} high"] * 10
    metrics = json.loads((tmp_path / "predictions.json").read_text())["metrics"]
    assert metrics["majority guessing"]["accuracy"]["estimate"] == 0.5
    assert metrics["SBGG"]["ppv"]["lower"] < 0.5 < metrics["SBGG"]["ppv"]["estimate"]
    page = open_page(tmp_path / "predictions.html")
    assert KEY in page.inner_text("#calls")
    assert CLASSES[0] in page.inner_text("#confusion")
    page.fill("#find", "1-007")
    assert page.locator("#calls tbody tr:visible").count() == 1


def test_no_input_or_earlier_run_is_overwritten(run, tmp_path, capsys):
    assert run() == run() == 0
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert "predictions-2.html" in before
    assert run("--out", "predictions.csv") == 2
    assert run("--out", "new.csv", "--overwrite") == 2
    assert run("--out", "predictions.csv", "--overwrite", "--labels", "labels.csv", "--groups", "absent") == 2
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert len(capsys.readouterr().err.splitlines()) == 3
    assert run("--out", "predictions.csv", "--overwrite", "--labels", "labels.csv") == 0
    assert "label" in pd.read_csv("predictions.csv")


def test_predicting_imports_no_sampler(run, saved):
    script = (
        "import sys; from models.predict import main; assert main(sys.argv[1:]) == 0; "
        "assert not {'pymc', 'arviz', 'numba', 'pytensor', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, saved, "--data", "new.csv", "--labels", "labels.csv"], check=True
    )


def test_order_spelling_extra_genes_and_neighbours_change_nothing(model, tmp_path):
    X = NEW[0]
    expected = model.predict_proba(X)
    other = X.iloc[:, ::-1].rename(columns=lambda name: f"{name.upper()}_at").assign(extra=1e9)
    np.testing.assert_allclose(model.predict_proba(other), expected, atol=1e-12)
    other.iloc[[3]].rename_axis(None).T.to_csv(tmp_path / "one.csv")
    alone = models.predict_samples(model, tmp_path / "one.csv")
    np.testing.assert_allclose(probabilities(alone), expected[[3]], atol=1e-12)


def test_missing_genes_are_counted_or_stop_the_run(model):
    assert models.predict_samples(model, NEW[0].iloc[:, :-4]).table["missing_genes"].eq(4).all()
    for predict in (model.predict_proba, partial(models.predict_samples, model)):
        with pytest.raises(InputError, match=r"lack 1 of the model's genes.*<img"):
            predict(NEW[0].drop(columns=KEY))
        with pytest.raises(InputError, match="another scale"):
            predict(np.log2(NEW[0]))


def test_a_sample_without_its_key_gene_gets_no_call(model):
    X = NEW[0].copy()
    X.loc["1-002", KEY] = np.nan
    result = models.predict_samples(model, X, NEW[1])
    assert result.table["predicted"].isna().tolist() == [at == 2 for at in range(20)]
    assert np.isnan(probabilities(result)[2]).all()
    assert result.n_scored == 19
    assert "No call for 1 sample: 1-002" in result.warnings[0]
    with pytest.raises(InputError, match="no sample can be called"):
        models.predict_samples(model, X.iloc[[2]])
    with pytest.warns(UserWarning, match="1-002"):
        model.predict_proba(X)


def test_training_samples_are_flagged_and_do_not_flatter(model):
    X, y = (
        pd.concat([old[:10].rename(index="copy{}".format), new]) for old, new in zip(TRAIN, NEW, strict=True)
    )
    y.iloc[10:15] = np.where(y.iloc[10:15] == CLASSES[0], *CLASSES[::-1])
    result = models.predict_samples(model, X.round(1), y.str.upper())
    assert result.table["training_sample"].tolist() == [*TRAIN[0].index[:10], *[""] * 20]
    assert result.metrics.loc["accuracy", "estimate"] == pytest.approx(0.75)
    assert models.predict_samples(model, *TRAIN).metrics is None


def test_labels_of_other_classes_and_of_one_class(model):
    y = NEW[1].mask(NEW[1] == CLASSES[0], "healthy")
    result = models.predict_samples(model, NEW[0], y, prevalence=0.2)
    assert result.n_scored == 10
    assert "leave out 10 samples" in str(result)
    with pytest.raises(InputError, match="--rename"):
        models.predict_samples(model, NEW[0], (y == "healthy").rename("label"))


def test_covariates_come_from_annotation_that_needs_no_labels():
    rng = np.random.default_rng(0)
    facts = pd.DataFrame({"age": rng.normal(60, 9, 40), "site": rng.choice(["a", "b"], 40)}, TRAIN[0].index)
    model = models.SBGG(covariates=["age", "site"], **QUICK).fit(TRAIN[0].join(facts), TRAIN[1])
    X = NEW[0][:4]
    new = pd.DataFrame({"age": [50, 70, np.nan, 20000], "site": ["A", "c", "b", "b"]}, X.index)
    result = models.predict_samples(model, X, new[::-1].rename(columns=str.title))
    np.testing.assert_allclose(probabilities(result)[:3], model.predict_proba(X.join(new))[:3])
    assert result.table["remark"].tolist()[:3] == ["", "site c is new to the model", "age is missing"]
    assert result.table["predicted"].isna().tolist() == [False, False, False, True]
    with pytest.raises(InputError, match="needs the covariate age, site"):
        models.predict_samples(model, X)


def test_standardising_a_study_bridges_scales_but_assumes_the_class_mix(model):
    def accuracy(X, y):
        result = models.predict_samples(model, np.log10(X) + np.arange(300) % 3, y, standardise_study=True)
        assert "mix of classes" in result.warnings[0]
        return result.metrics.loc["accuracy", "estimate"]

    assert accuracy(*NEW) == 1
    assert accuracy(NEW[0][::2], NEW[1][::2]) < 0.8
    with pytest.raises(InputError, match="at least 10"):
        accuracy(NEW[0][:4], NEW[1][:4])


def test_many_samples_need_little_more_memory_and_a_bounded_page(model, tmp_path, monkeypatch):
    monkeypatch.setattr("models.workflows.predict.read_chunks", partial(read_chunks, chunk_values=60_000))
    peaks = []
    for n in (1000, 3000):
        X = study(n, 2)[0]
        X.to_csv(tmp_path / "many.csv")
        tracemalloc.start()
        result = models.predict_samples(model, tmp_path / "many.csv", out=tmp_path / f"{n}.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    np.testing.assert_allclose(probabilities(result), model.predict_proba(X), atol=1e-9)
    assert peaks[1] - peaks[0] < 2000 * 300 * 8
    assert (tmp_path / "3000.html").read_text().count("<tr>") == 501
