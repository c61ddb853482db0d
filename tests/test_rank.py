import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from models.literature import load_prior
from models.rank import main


def test_the_written_ranking_is_the_same_prior_as_its_query(tmp_path, capsys):
    out = tmp_path / "new" / "lung.tsv"
    assert main(["lung", "adenocarcinoma", "--out", str(out), "--top", "3"]) == 0
    table = pd.read_csv(out, sep="\t")
    assert table.score.is_monotonic_decreasing
    printed = capsys.readouterr().out
    assert printed.startswith(f"{(table.matches > 0).sum()} of {len(table):,} genes match")
    assert table.symbol[2] in printed
    assert table.symbol[3] not in printed

    genes = [
        *table.drop_duplicates("symbol", keep=False).query("papers > 100").symbol,
        "M23197_at",
        "unheard of",
    ]
    from_file, from_query = (load_prior(source).for_genes(genes).z for source in (out, "lung adenocarcinoma"))
    np.testing.assert_array_equal(from_file, from_query)


@pytest.mark.parametrize(
    "arguments", [[], ["leukemai"], ["genes.tsv"], ["asthma", "--taxon", "1"], ["--build", "x"]]
)
def test_bad_input_gets_one_line_and_keeps_the_earlier_file(tmp_path, capsys, arguments):
    out = tmp_path / "ranking.tsv"
    out.write_text("earlier")
    assert main([*arguments, "--out", str(out)]) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert out.read_text() == "earlier"


@pytest.mark.parametrize(
    ("argument", "unwanted"), [("--help", ["numpy"]), ("asthma", ["scipy", "sklearn", "pymc"])]
)
def test_the_command_imports_only_what_it_needs(argument, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "models.rank", argument]
    result = subprocess.run(
        command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[1]
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert imported.isdisjoint(unwanted)
