"""Running tasks on this machine or a Dask cluster, and keeping each result the moment it arrives."""

import json
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TextIO

from joblib import Parallel, delayed

from models.errors import InputError
from models.progress import progress_bar
from models.workflows.grid_fits import Result, recent_folds
from models.workflows.grid_studies import Matrix

JOURNAL = "finished.jsonl"
_CONNECT_SECONDS = 10
_CRASH = {"error": "the worker process died, perhaps for lack of memory"}


@dataclass(frozen=True)
class Task:
    """``work(matrix)``. The key covers all that the result depends on. A ``cell`` fails as a whole."""

    key: str
    cell: Hashable
    matrix: Matrix
    work: Callable[[Matrix], Result]


def _keyed(key: str, work: Callable[[Matrix], Result], matrix: Matrix) -> tuple[str, Result]:
    return key, work(matrix)


class Runner(ExitStack):
    """Runs the tasks that have no result yet. With a folder, results outlive the process; failures do not."""

    def __init__(self, folder: Path | None, jobs: int, scheduler: str | None, progress: bool) -> None:
        super().__init__()
        self.folder, self.jobs, self.scheduler, self.progress = folder, jobs, scheduler, progress
        self.results: dict[str, Result] = {}
        self.failures: dict[Hashable, str] = {}
        self.computed: set[str] = set()
        self._journal: TextIO | None = None
        self._client: Any = None
        self._on_cluster: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self.callback(recent_folds.cache_clear)
        if self.scheduler:
            self._client = self.enter_context(closing(_connect(self.scheduler)))
        if self.folder:
            try:
                self._open_journal(self.folder)
            except OSError as error:
                self.close()
                raise InputError(f"cannot write to {self.folder}: {error.strerror}") from error
        return self

    def _open_journal(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        journal = self._journal = self.enter_context((folder / JOURNAL).open("a+", encoding="latin-1"))
        journal.seek(0)
        for line in journal:
            try:
                key, result = json.loads(line)
                self.results[key] = result
            except (ValueError, TypeError):
                continue  # A kill can cut the last line short; that fit is simply done again.
        journal.write("\n")

    def run(self, tasks: Sequence[Task], label: str) -> None:
        """Fill ``results``, or ``failures`` for the task's cell."""
        wanted = {task.key: task for task in tasks}
        pending = [task for task in wanted.values() if self._is_pending(task)]
        with progress_bar(label, len(wanted), show=self.progress, unit="fit") as bar:
            bar.update(len(wanted) - len(pending))
            for key, result in self._on_dask(pending) if self._client else self._on_joblib(pending):
                bar.update()
                if "error" in result:
                    failed = [task.cell for task in tasks if task.key == key]
                    self.failures = dict.fromkeys(failed, str(result["error"])) | self.failures
                    continue
                self.results[key] = result
                self.computed.add(key)
                if self._journal:
                    print(json.dumps([key, result], separators=(",", ":")), file=self._journal, flush=True)

    def _is_pending(self, task: Task) -> bool:
        return task.key not in self.results and task.cell not in self.failures

    def _on_joblib(self, tasks: list[Task]) -> Iterator[tuple[str, Result]]:
        while tasks := list(filter(self._is_pending, tasks)):
            try:
                yield from self._in_parallel(tasks)
            except BrokenExecutor:
                # A dead worker does not say what it was doing, so try the likeliest tasks one at a time.
                for task in list(filter(self._is_pending, tasks))[: 2 * self.jobs]:
                    try:
                        yield from self._in_parallel([task])
                    except BrokenExecutor:
                        yield task.key, _CRASH

    def _in_parallel(self, tasks: list[Task]) -> Iterator[tuple[str, Result]]:
        calls = (
            delayed(_keyed)(task.key, task.work, task.matrix) for task in tasks if self._is_pending(task)
        )
        # A batch would hold back its finished fits, and a kill would lose them.
        yield from Parallel(self.jobs, return_as="generator_unordered", batch_size=1)(calls)

    def _on_dask(self, tasks: list[Task]) -> Iterator[tuple[str, Result]]:
        from distributed import KilledWorker, as_completed

        keys = {
            self._client.submit(task.work, self._shipped(task.matrix), pure=False): task.key for task in tasks
        }
        for future in as_completed(keys, loop=self._client.loop):
            try:
                yield keys[future], future.result()
            except KilledWorker:
                yield keys[future], _CRASH
            except CancelledError as error:
                raise InputError(f"lost the scheduler at {self.scheduler}; run again to resume") from error

    def _shipped(self, matrix: Matrix) -> Any:
        """The matrix as a task's result: unlike scattered data, it can be remade if workers die."""
        if matrix.key not in self._on_cluster:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._on_cluster[matrix.key] = self._client.submit(lambda: matrix, key=f"matrix-{matrix.key}")
        return self._on_cluster[matrix.key]


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("a cluster needs Dask: pip install 'litbayes[cluster]'") from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}") from error
