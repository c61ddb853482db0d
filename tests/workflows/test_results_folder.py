import pytest

from models.errors import InputError
from models.workflows.results_folder import results_folder


def test_a_users_file_saved_during_the_fit_is_kept(tmp_path):
    def fit():
        with results_folder(tmp_path, bayesian=True) as scratch:
            (scratch / "genes.csv").write_text("gene,p_active,mean\n")
            (tmp_path / "genes.csv").write_text("my genes\n")

    with pytest.raises(InputError, match="no fit wrote"):
        fit()
    assert (tmp_path / "genes.csv").read_text() == "my genes\n"
