import pytest

from models.literature import rank_genes


@pytest.fixture(scope="session")
def human():
    """The 2,000 most published genes."""
    return rank_genes("cancer").nlargest(2000, "papers").reset_index(drop=True)


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file
