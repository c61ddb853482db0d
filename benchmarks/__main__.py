"""Run the benchmarks of docs/performance.md at that page's settings, each in a process of its own.

It takes about two hours.
"""

import subprocess
import sys

from benchmarks.common import studies_parser

PARTS = (
    "accuracy classes --repeats 10 --models lsbgg,glmnet",
    "accuracy panel",
    "accuracy others more --repeats 1 --models lsbgg,uncalibrated,glmnet",
    "accuracy unseen --repeats 2 --models lsbgg,uncalibrated,glmnet",
    "sampling binary softmax ordered --limit 100",
    "network",
    "commands",
    "predict",
    "sampling 500 rosenwald horseshoe --limit 120",
    "sampling all",
    "calls",
    "reading",
    "selectors",
    "compare",
    "planted",
)

folder = studies_parser(__doc__).parse_args().studies
for part in PARTS:
    print(f"\n## {part}", flush=True)
    name, *options = part.split()
    if folder and name in ("sampling", "accuracy"):
        options += ["--studies", str(folder)]
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
