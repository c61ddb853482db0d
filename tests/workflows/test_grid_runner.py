"""Grids on real processes, some of which get killed."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import models
from models import InputError, compare_models

GRID = {"models": "svm,logitboost", "select": "t-test,rank", "genes": "10,50", "cv": 5, "repeats": 4}
FITS = 2 * 2 * 2 * 5 * 4
RANKINGS = 2 * 5 * 4
ROOT = Path(models.__file__).parent.parent


@pytest.fixture(scope="module")
def expected():
    return compare_models("alon", **GRID, jobs=1, progress=False).predictions


@pytest.fixture
def start():
    """Start Python in a process group of its own, and kill that group afterwards."""
    started = []

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        started.append(
            subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, process_group=0)
        )
        return started[-1]

    yield python
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def finished_fits(folder):
    journal = folder / "finished.jsonl"
    return max(journal.read_bytes().count(b"}]\n") - RANKINGS, 0) if journal.exists() else 0


def test_a_killed_run_resumes_on_two_cores_with_the_same_numbers(start, expected, tmp_path):
    options = [f"--{name}={value}" for name, value in GRID.items()]
    process = start("-m", "models.compare", "--data", "alon", *options, "--jobs", 1, "--out", tmp_path)
    wait_for(lambda: finished_fits(tmp_path) >= 10)
    process.kill()
    process.wait()
    kept = finished_fits(tmp_path)
    assert kept < FITS
    result = compare_models("alon", **GRID, jobs=2, out=tmp_path, progress=False)
    assert sum(outcome.reused for outcome in result.outcomes) == kept
    assert finished_fits(tmp_path) == FITS
    pd.testing.assert_frame_equal(result.predictions, expected, check_exact=True)


def test_a_cell_that_kills_its_worker_loses_no_other():
    class Fatal(GaussianNB):
        def fit(self, X, y):
            os._exit(1)

    result = compare_models("alon", {"fatal": Fatal(), "knn": "knn"}, cv=3, jobs=2, progress=False)
    assert list(result.leaderboard["method"]) == ["knn", "majority"]
    assert list(result.problems["method"]) == ["fatal"]


def test_dask_gives_the_same_numbers_though_a_worker_is_killed(start, expected, tmp_path):
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **loopback) as cluster, ThreadPoolExecutor() as thread:
        address = cluster.scheduler_address
        options = [
            "--host=127.0.0.1",
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address=127.0.0.1:0",
            f"--local-directory={tmp_path}",
        ]
        workers = [start("-m", "distributed.cli.dask_worker", address, *options) for _ in range(2)]
        wait_for(lambda: len(cluster.scheduler.workers) == 2)
        out = tmp_path / "out"
        run = thread.submit(compare_models, "alon", **GRID, scheduler=address, out=out, progress=False)
        wait_for(lambda: finished_fits(out) >= 10 or run.done())
        workers[0].kill()
        assert finished_fits(out) < FITS
        result = run.result()
        assert len(cluster.scheduler.workers) == 1
    assert result.problems.empty
    pd.testing.assert_frame_equal(result.predictions, expected, check_exact=True)


def test_a_malformed_scheduler_address_is_one_line(tmp_path):
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        compare_models("alon", "knn", scheduler="nonsense://127.0.0.1", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
