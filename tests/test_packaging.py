import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder


def test_the_wheel_holds_one_package_and_runs_anywhere(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parent.parent)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["models"]

    def run(*arguments):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
        return subprocess.check_output([sys.executable, *arguments], **options)

    assert run("-c", "import models.bundled as b; print(b.DATA)").startswith(str(site))
    # The mode needs no compiling; the data, the index, the prior files and the templates are what is tested.
    run("-m", "models", "fit", "--model", "blr", "--scale", "norm", "--inference", "map", "--cv", "0")
    assert "CST3" in (tmp_path / "reports" / "blr-golub" / "report.html").read_text()
    assert (
        run("-c", "import models; print(models.load_prior('cancer').for_genes(['TP53']).n_ranked)") == "1\n"
    )
