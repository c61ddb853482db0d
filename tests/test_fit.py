import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import models
from models.fit import main
from models.inference.sweep import sampling
from models.workflows import analysis_result

OUTPUTS = {"report.html", "model.nc", "genes.csv", "cv_predictions.csv", "summary.json", "equation.csv"}


@pytest.fixture(scope="module")
def golub_run(tmp_path_factory):
    """The README's command, in a folder of its own."""
    folder = tmp_path_factory.mktemp("golub")
    command = [sys.executable, "-m", "models.fit", "--model", "lsbgg"]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return folder / "reports" / "lsbgg-golub", finished


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Write a small study with one true gene, and give the options that read it."""
    monkeypatch.chdir(tmp_path)

    def write(labels=("healthy", "case") * 15, first_gene="g0", **annotation):
        rng = np.random.default_rng(0)
        names = pd.Index([f"s{number}" for number in range(len(labels))], name="sample")
        X = pd.DataFrame(rng.normal(size=(len(labels), 20)), names).add_prefix("g")
        X["g0"] += 3 * pd.factorize(np.array(labels))[0]
        X.rename(columns={"g0": first_gene}).to_csv("expression.csv")
        pd.DataFrame({"label": labels, **annotation}, names).to_csv("samples.csv")
        return ["--data", "expression.csv", "--labels", "samples.csv"]

    return write


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def test_golub_is_classified_and_converges(golub_run):
    folder, finished = golub_run
    assert {path.name for path in folder.iterdir()} == OUTPUTS
    assert finished.stderr == ""
    summary, held_out = summary_in(folder), pd.read_csv(folder / "cv_predictions.csv")
    assert list(held_out) == ["sample", "label", "repeat", "fold", "p_ALL", "p_AML"]
    assert sorted(held_out["sample"]) == list(range(1, 73))
    auc = roc_auc_score(held_out["label"] == "AML", held_out["p_AML"])
    assert auc >= 0.97
    assert summary["metrics"]["LSBGG"]["auc"]["estimate"] == pytest.approx(auc)
    assert summary["diagnostics"]["converged"]
    assert max(summary["log_loss_monte_carlo_error"].values()) <= 0.005
    genes = pd.read_csv(folder / "genes.csv")
    assert {"CD33", "ZYX", "CST3"} <= set(genes["symbol"].head(10))
    wanted = "gene symbol mean sd lower upper p_active p_active_prior bayes_factor"
    wanted += " shrinkage literature_score r_hat ess_bulk"
    assert set(wanted.split()) <= set(genes)


def test_golub_report_in_a_browser(golub_run, open_page):
    page = open_page(golub_run[0] / "report.html")
    answers = page.inner_text("#answers")
    for phrase in (
        "Yes. On samples it had not seen",
        "65% for majority guessing",
        "CST3",
        "The data cannot tell.",
    ):
        assert phrase in answers
    assert page.locator(".warning").count() == 0
    for plot in ("roc", "calibration", "forest", "literature", "trust", "samples", "trace"):
        assert page.locator(f"#plot-{plot} img").evaluate("image => image.naturalWidth") > 100
    assert "SBGG (no literature)" in page.inner_text("#metrics")
    assert "ZYX" in page.inner_text("#groups")
    assert "TP53" not in page.inner_text("#genes")
    page.fill("#search", "tp53")
    assert page.locator("#genes tbody td").first.inner_text() == "TP53"
    assert page.inner_text("#command") == "python -m models.fit --model lsbgg"
    phone = open_page(golub_run[0] / "report.html", width=375)
    assert phone.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_papers_protocol(tmp_path):
    assert main(["--genes", "500", "--panel", "10", "--folds", "split", "--out", str(tmp_path)]) == 0
    assert pd.read_csv(tmp_path / "cv_predictions.csv")["fold"].value_counts().to_dict() == {
        "train": 38,
        "test": 34,
    }
    genes = pd.read_csv(tmp_path / "genes.csv")
    panel = genes[genes["in_panel"]]
    assert len(genes) == 500
    assert len(panel) == 10
    assert (panel["bayes_factor"] > 3).all()
    assert set(models.load(tmp_path / "model.nc").idata_["posterior/gene"].to_numpy()) == set(panel["gene"])
    assert "overstated" in summary_in(tmp_path)["answers"]["Which genes matter?"]


def test_own_files_fall_back_to_sbgg_and_never_overwrite(files, tmp_path, capsys):
    options = [*files(), "--cv", "0"]
    assert main(options) == 0
    assert main([*options, "--seed", "1"]) == 0
    first, second = sorted((tmp_path / "reports").iterdir())
    assert [summary_in(folder)["settings"]["seed"] for folder in (first, second)] == [0, 1]
    assert summary_in(first)["model"] == "SBGG"
    assert summary_in(first)["data"]["positive"] == "case"
    assert "fitted without it, as SBGG" in capsys.readouterr().out


def test_the_cap_is_announced_in_the_terminal_and_atop_the_report(files, tmp_path, capsys, open_page):
    assert main([*files(), "--cv", "0", "--draws", "20", "--out", "out"]) == 0
    assert "WARNING: SBGG did not converge" in capsys.readouterr().out
    page = open_page(tmp_path / "out" / "report.html")
    assert "did not converge" in page.locator(".warning").first.inner_text()
    assert page.locator(".warning").first.bounding_box()["y"] < page.locator("#answers").bounding_box()["y"]


def test_users_text_stays_text(files, tmp_path, open_page):
    hostile = "</script><script>document.title='$x^$'</script>"
    assert main([*files(("=1+1", "<b>$\\bad$") * 15, hostile), "--cv", "3", "--out", "out"]) == 0
    page = open_page(tmp_path / "out" / "report.html")
    assert page.title() == "SBGG on expression"
    assert hostile in page.inner_text("#answers")
    assert "<b>$\\bad$" in page.inner_text("#confusion")
    assert "'=1+1" in set(pd.read_csv(tmp_path / "out" / "cv_predictions.csv")["label"])


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError("disk full")])
def test_a_failed_run_leaves_earlier_results_whole(files, tmp_path, monkeypatch, failure):
    options = [*files(), "--cv", "0", "--out", "out"]
    main(options)
    before = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def fail(*_):
        raise failure

    monkeypatch.setattr(analysis_result, "write_table", fail)
    assert main([*options, "--seed", "1"]) != 0
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (None, "--model nonsense", "choose from lsbgg"),
        (None, "--data nonsense", "golub"),
        (None, "--labels missing.csv", "missing.csv"),
        (["a"] * 30, "", "two or more classes"),
        (["a"] * 28 + ["b"] * 2, "", "3"),
        (None, "--out expression.csv/inside", "cannot write"),
        (None, "--prior cancer", "g0"),
        (None, "--prior missing.toml", "missing.toml"),
        (None, "--model sbgg --prior cancer", "without the literature"),
        (None, "--inference map", "no useful mode"),
        (None, "--positive other", "case, healthy"),
        (None, "--covariates label", "copy of the label"),
        (None, "--covariates age", "no column 'age'"),
        (None, "--threshold 2", "between 0 and 1"),
        (None, "--threshold 0", "between 0 and 1"),
        (None, "--hidden 3", "no setting hidden"),
        (None, "--genes 5 --select nonsense", "t-test"),
        (None, "--controls", "has none"),
        (None, "--model svm --cv 0", "Bayesian"),
        (["a", "b", "c"] * 10, "--order a,b", "each class once"),
        (["a", "b", "c"] * 10, "--link probit", "probit"),
    ],
)
def test_bad_input_gets_one_line_before_any_sampling(
    files, tmp_path, monkeypatch, capsys, labels, options, message
):
    monkeypatch.setattr(sampling, "sample", lambda *_, **__: pytest.fail("it sampled"))
    assert main([*(files(labels) if labels else files()), *options.split()]) == 2
    error = capsys.readouterr().err
    assert error.count("\n") == 1
    assert message in error
    assert not list(tmp_path.glob("reports/*"))


def test_a_users_own_gene_list_is_not_overwritten(files, tmp_path, capsys):
    (tmp_path / "genes.csv").write_text("id,symbol\ng0,TP53\n")
    assert main([*files(), "--out", "."]) == 2
    assert "genes.csv that no fit wrote" in capsys.readouterr().err
    assert (tmp_path / "genes.csv").read_text() == "id,symbol\ng0,TP53\n"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "models.fit", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--panel" in finished.stdout
    assert "numpy" not in finished.stderr


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (2, "--model blr --scale 1 --inference map --genes 3"),
        (2, "--model blr-laplace --link probit --threshold cv --figures --checks"),
        (3, "--model horseshoe --panel-curve"),
        (3, "--order c0,c1,c2 --panel 2"),
        (2, "--model bnn --inference evidence --genes 3"),
        (2, "--model svm --genes 3"),
    ],
)
def test_every_kind_of_model_reaches_a_report(files, tmp_path, open_page, n_classes, options):
    labels = [f"c{number % n_classes}" for number in range(30)]
    assert main([*files(labels), "--cv", "3", "--out", "out", *options.split()]) == 0
    page = open_page(tmp_path / "out" / "report.html")
    assert "Yes. On samples it had not seen" in page.inner_text("#answers")
    if "svm" not in options:
        assert pd.read_csv(tmp_path / "out" / "genes.csv")["gene"][0] == "g0"
    if "--figures" in options:
        assert page.locator("#plot-prior-predictive, #plot-posterior-predictive").count() == 2
        assert (tmp_path / "out" / "figures" / "forest.pdf").read_bytes().startswith(b"%PDF")
        assert main([*files(labels), "--cv", "0", "--out", "out"]) == 0
        assert not list((tmp_path / "out" / "figures").iterdir())


def test_checks_that_cannot_be_made_are_announced_first(files, capsys):
    options = "--model blr --scale 1 --inference map --cv 0 --checks --out out"
    assert main([*files([f"c{number % 2}" for number in range(30)]), *options.split()]) == 0
    assert capsys.readouterr().out.startswith("There will be no predictive checks")
