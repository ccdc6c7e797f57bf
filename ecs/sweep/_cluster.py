"""Running chunks on Dask distributed."""

import contextlib
import functools
import importlib
import pickle
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from ecs.sweep._conditions import difference
from ecs.sweep._jobs import Job, Played
from ecs.sweep._results import Failure, Result, SweepError

_preparing = threading.Lock()


def _distributed() -> Any:
    try:
        return importlib.import_module("distributed")
    except ImportError as error:
        raise SweepError("a scheduler needs Dask: pip install 'centitick[cluster]'") from error


class Cluster:
    """The pool of a scheduler's workers."""

    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        self._address, self._say = address, say
        self._parcels: dict[Job, Any] = {}
        distributed = _distributed()
        say(f"Connecting to the scheduler at {address}.")
        try:
            self._client = distributed.Client(address, set_as_default=False)
        except Exception as error:
            # Each transport, and each way to misspell an address, has an error of its own.
            remedy = "check the address, and that `dask scheduler` runs there"
            raise SweepError(f"cannot reach a scheduler at {address}: {error}; {remedy}") from error
        if not self._client.nthreads():
            say("The scheduler has no workers. Waiting for one.")

    def threads(self) -> int:
        with self._reporting():
            return max(sum(self._client.nthreads().values()), 1)

    def submit(self, job: Job, seeds: Sequence[int]) -> Callable[[], Played]:
        with self._reporting():
            if job not in self._parcels:
                if unknown := job.conditions.unknown:
                    self._say(f"{job.name}: the workers' game is only partly checked: {unknown}")
                # As a task, a level is sent once and, unlike scattered data, outlives its workers.
                # The random part keeps a worker from reusing what it set up for an earlier sweep.
                parcel = pickle.dumps((job.order, job.conditions, uuid.uuid4()))
                self._parcels[job] = self._client.submit(bytes, parcel, pure=False)
            chunk = self._client.submit(_play, job.name, self._parcels[job], seeds, pure=False)
        return functools.partial(self._wait, job, seeds, chunk)

    def close(self) -> None:
        self._client.close()

    def _wait(self, job: Job, seeds: Sequence[int], chunk: Any) -> Played:
        with self._reporting():
            try:
                played: Played = chunk.result()
            except _distributed().KilledWorker:
                error = SweepError("each worker that ran it, or a seed next to it, has died")
                played = Played([Failure(job.name, seed, error) for seed in seeds], float("inf"))
        return played

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            lost = isinstance(error, CancelledError | OSError) or self._client.status != "running"
            what = "lost the scheduler" if lost else "cannot run on the cluster"
            raise SweepError(f"{what} at {self._address}: {_wording(error)}") from error


def _wording(error: Exception) -> str:
    return "".join(traceback.format_exception_only(error)).strip()


@functools.lru_cache(maxsize=8)
def _job_in(parcel: bytes) -> Job:
    order, conditions, _ = pickle.loads(parcel)
    job = Job(order)
    if cause := difference(job.conditions.known, conditions.known):
        raise ValueError(f"it has {cause}")
    job.conditions = conditions
    return job


def _play(name: str, parcel: bytes, seeds: Sequence[int]) -> Played:
    """Run a chunk on a worker."""
    worker = _distributed().get_worker()
    try:
        with _preparing:
            job = _job_in(parcel)
    except Exception as error:
        remedy = "install the same centitick and game on every worker, and restart them"
        message = f"worker {worker.address} cannot run it: {_wording(error)}; {remedy}"
        return Played([Failure(name, None, SweepError(message))], 0)
    # Dask cannot interrupt a thread, so a task whose sweep has ended must notice that itself.
    task = worker.state.tasks[worker.get_current_task()]
    results, seconds = job.play(seeds, lambda: task.state == "cancelled")
    if len(results) < len(seeds):
        # Dask may yet resume a cancelled task, and must not then take a part for the whole.
        raise _distributed().Reschedule
    return Played(list(map(_portable, results)), seconds)


def _portable(result: Result) -> Result:
    # A user's exception may not survive pickling.
    if isinstance(result, Failure):
        return result._replace(error=SweepError(_wording(result.error)))
    return result
