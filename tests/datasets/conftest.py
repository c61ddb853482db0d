import pytest

from models.datasets import read_dataset
from models.errors import InputError


@pytest.fixture
def write(tmp_path):
    """Write a file and return its path."""

    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def labels(write):
    return write("labels.csv", "sample,label\nS3,AML\nS1,ALL\nS2,AML\n")


@pytest.fixture
def refusal():
    """The one-line message with which reading is refused."""

    def message(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read_dataset(*arguments, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message
