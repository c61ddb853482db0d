"""Run Python in this checkout's own environment, setting that up first if need be.

python run.py -m models.fit --model lsbgg
python run.py --with dev -m pytest
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 12)


def suitable_python() -> str:
    if sys.version_info >= OLDEST_PYTHON:
        return sys.executable
    for minor in (12, 13, 14):
        found = shutil.which(f"python3.{minor}")
        if found and subprocess.run([found, "--version"], capture_output=True, cwd=ROOT).returncode == 0:
            return found
    sys.exit("error: litbayes needs Python 3.12 or newer")


def install(extra: str) -> None:
    """Install the project with an extra, unless that was done since pyproject.toml last changed."""
    stamp = ENVIRONMENT / f"installed-{extra or 'base'}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv; this happens once and takes a few minutes.", file=sys.stderr)
    subprocess.run([suitable_python(), "-m", "venv", ENVIRONMENT], check=True, cwd=ROOT)
    target = f".[{extra}]" if extra else "."
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], check=True, cwd=ROOT)
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    extra = ""
    if len(arguments) > 1 and arguments[0] == "--with":
        extra, arguments = arguments[1], arguments[2:]
    try:
        install(extra)
        return subprocess.run([PYTHON, *arguments]).returncode
    except subprocess.CalledProcessError:
        sys.exit("error: setting up .venv failed; the reason is above")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
