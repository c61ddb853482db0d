import json

import numpy as np
import pandas as pd
import pytest

from models.files import staged, write_json, write_table


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-1", "-x", "TP53"], "value": [-1.5, 2, 3, 4, 5]})
    write_table(table, tmp_path / "table.csv")
    lines = (tmp_path / "table.csv").read_text().splitlines()
    assert lines == ["'=name,value", "'=1+1,-1.5", "'@x,2", "-1,3", "'-x,4", "TP53,5"]


def test_json_holds_no_nan(tmp_path):
    write_json({"values": np.array([1, np.nan]), "flag": np.True_}, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == {"values": [1, None], "flag": True}


def test_a_failure_leaves_no_new_folder(tmp_path):
    with pytest.raises(RuntimeError), staged(tmp_path / "new") as scratch:
        (scratch / "half.txt").write_text("half")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []
