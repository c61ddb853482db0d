"""Run every benchmark behind docs/performance.md, each in a process of its own. It takes over an hour."""

import subprocess
import sys

from benchmarks.common import studies_parser

folder = studies_parser(__doc__).parse_args().studies
studies = ["--studies", str(folder)] if folder else []
for name in (
    "sampling",
    "accuracy",
    "commands",
    "calls",
    "predict",
    "network",
    "reading",
    "selectors",
    "compare",
):
    print(f"\n## {name}", flush=True)
    options = studies if name in ("sampling", "accuracy") else []
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
