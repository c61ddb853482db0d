import re

import numpy as np
import pandas as pd
import pytest

from models.reproduce import main
from models.workflows.reproductions import PAPERS

QUICK = ["--quick", "--jobs", "1"]


def write_study(folder, labels, signal=0.0, **annotation):
    folder.mkdir(parents=True)
    random = np.random.default_rng(len(folder.name))
    samples = pd.Index([f"patient{number}" for number in range(len(labels))], name="sample")
    values = random.normal(8, 1, (len(labels), 240))
    values[:, :10] += signal * (np.array(labels) == labels[0])[:, None]
    pd.DataFrame(values, samples).add_prefix("gene").to_csv(folder / "expression.csv.gz")
    pd.DataFrame({"label": labels, **annotation}, samples).to_csv(folder / "samples.csv")


def verdicts(printed):
    return dict(re.findall(r"^(.*?) \[([a-z ]+)\] ", printed, re.MULTILINE))


@pytest.mark.parametrize("paper", [name for name in PAPERS if name != "networks"])
def test_a_paper_runs_on_bundled_studies_and_its_page_fits_a_phone(paper, tmp_path, capsys, open_page):
    assert main([paper, *QUICK, "--out", str(tmp_path)]) == 0
    page = open_page(tmp_path / f"{paper}.html", width=390)
    text = page.inner_text("body")
    assert page.locator("#claims h3").all_inner_texts() == list(verdicts(capsys.readouterr().out))
    assert page.locator("#claims h3").count() >= 4
    assert "quick trial" in text
    assert "golub1999" in page.inner_text("#absent")
    assert "ours, leaky" in text
    assert "ours, in folds" in text
    assert not re.search(r"\bnan\b", page.text_content("body"))
    assert page.evaluate("document.images.length && [...document.images].every(i => i.naturalWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_networks_without_the_lung_studies_say_what_is_not_tested(tmp_path, capsys):
    assert main(["networks", *QUICK, "--out", str(tmp_path)]) == 0
    assert verdicts(capsys.readouterr().out)["On Michigan, errors run from 23.6% to 33.5%."] == "not tested"
    html = (tmp_path / "networks.html").read_text()
    assert "Iris" in html
    assert "Michigan against Boston" not in html


def test_networks_transfer_between_the_studies_in_a_folder_and_copy_nothing_from_it(tmp_path):
    for name in ("beer2002", "beer2002_common"):
        write_study(tmp_path / name, ["stage_I"] * 20 + ["stage_III"] * 10, signal=3)
    codes = [f"stage_code_{code}" for code in (1, 1, 2, 3, 4)] + ["unknown"]
    write_study(tmp_path / "bhattacharjee2001_common", codes * 6, signal=3)
    assert main(["networks", *QUICK, "--studies", str(tmp_path), "--out", str(tmp_path)]) == 0
    html = (tmp_path / "networks.html").read_text()
    assert "Michigan to Boston: error. Majority guessing errs on 0.333" in html
    assert "Boston to Michigan: error" in html
    assert str(tmp_path) not in html
    assert not re.search(r"patient\d|gene\d", html)


def test_the_leak_shows_on_noise_and_a_second_run_keeps_the_first(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    earlier = tmp_path / "reports/reproduce-classifiers/classifiers.html"
    earlier.parent.mkdir(parents=True)
    earlier.write_text("earlier")
    write_study(tmp_path / "studies/rosenwald2002", ["dead", "alive"] * 40)
    assert main(["classifiers", *QUICK, "--studies", "studies"]) == 0
    assert earlier.read_text() == "earlier"
    assert (tmp_path / "reports/reproduce-classifiers-2/classifiers.html").is_file()
    line = next(line for line in capsys.readouterr().out.splitlines() if "markedly" in line)
    honest, leaky = map(float, re.findall(r"changes it by (\S+) points", line))
    assert "[within chance]" in line
    assert leaky > honest + 5


@pytest.mark.parametrize(("folder", "message"), [("nowhere", "is not a folder"), (".", "rosenwald2002")])
def test_a_wrong_folder_is_refused_in_one_line(folder, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["classifiers", "--studies", folder]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())
