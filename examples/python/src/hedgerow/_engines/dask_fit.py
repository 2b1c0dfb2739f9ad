"""A fit on Dask: a task on each worker that holds rows, and a board on the scheduler where they meet."""

import pickle
import sys
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from distributed import Client, Future, Lock, get_client, get_worker, wait

from .._errors import CollectiveError
from .._estimator import Estimator
from .._parameters import settings_of
from .._progress import Callback, Progress, asks_to_stop
from .._team import Fitted, Outcome, Work
from .cluster import GRACE_SECONDS, ClusterTeam, cause_among, threads_of
from .dask_parts import Partition, partitions_by_worker, parts_of

_POLL_SECONDS = 0.25


@dataclass
class _Board:
    """One fit's part of the scheduler's metadata. Clearing it calls the fit off."""

    client: Client
    name: str

    def post(self, key: str, value: object) -> None:
        self.client.set_metadata([self.name, key], value)

    def read(self, key: str) -> Any:
        return self.client.get_metadata([self.name, key], None)

    def clear(self) -> None:
        self.client.set_metadata([self.name], {})

    def check_open(self) -> None:
        if not self.read("open"):
            raise CollectiveError("the fit was called off")

    def all_gather(self, rank: int, size: int, timeout: float) -> Callable[[bytes], list[bytes]]:
        calls = count()

        def gather(mine: bytes) -> list[bytes]:
            key, began = f"gather {next(calls)}", time.monotonic()
            self.client.set_metadata([self.name, key, str(rank)], mine)
            while len(posted := self.read(key) or {}) < size:
                self.check_open()
                if (waited := time.monotonic() - began) > timeout:
                    raise CollectiveError(f"rank {rank} waited {timeout:g} s for the others: see collective_timeout")
                time.sleep(min(_POLL_SECONDS, 0.001 + waited / 4))
            return [posted[str(peer)] for peer in range(size)]

        return gather


@dataclass
class _Plan:
    """What every worker is sent."""

    estimator: Estimator
    board: str
    size: int
    timeout: float
    work: Work
    """Without its rows."""


def _leading(board: _Board, callback: Callback | None) -> Callback:
    """The first rank calls the user's callback, and now and then tells the client how far it is."""
    due = 0.0

    def after_round(progress: Progress) -> bool:
        nonlocal due
        if time.monotonic() >= due:
            board.check_open()
            board.post("progress", {"rounds": progress.rounds, "scores": progress.scores})
            due = time.monotonic() + _POLL_SECONDS
        return asks_to_stop(callback, progress)

    return after_round


def device_of_worker(device: str | None) -> str | None:
    """dask-cuda lists each worker's own GPU first. A local rank there is the parent job's, and the same on all."""
    return "cuda:0" if str(device).lower() in ("cuda", "gpu") and "dask_cuda" in sys.modules else device


def _train_rank(plan: _Plan, rank: int, sets: list[list[Partition]]) -> Outcome | None:
    worker, board = get_worker(), _Board(get_client(), plan.board)
    host = "127.0.0.1" if worker.address.startswith("inproc:") else worker.ip
    team = ClusterTeam(rank=rank, size=plan.size, host=host, all_gather=board.all_gather(rank, plan.size, plan.timeout))
    training, *validation = team.agree(lambda: [parts_of(partitions) for partitions in sets])
    callback = _leading(board, plan.work.callback) if rank == 0 else None
    work = replace(plan.work, training=team.numbered(training), validation=validation, callback=callback)
    estimator = plan.estimator
    threads = threads_of(estimator.n_jobs, worker.state.nthreads)
    fitted = estimator._train(team, work, n_jobs=threads, device=device_of_worker(estimator.device))
    if isinstance(fitted, Fitted) and fitted.failure is not None:
        if rank == 0 and board.read("open") is not None:
            board.post("finished", pickle.dumps(replace(fitted, failure=None)))
        raise fitted.failure
    return fitted if rank == 0 else None


def _await_ranks(board: _Board, tasks: dict[str, Future[Any]], show: Callback) -> None:
    """Raises the cause if any fails. A lost worker's task would wait for it for ever."""
    deadline = float("inf")
    while True:
        try:
            wait(list(tasks.values()), timeout=_POLL_SECONDS)
        except (TimeoutError, CancelledError):
            if progress := board.read("progress"):
                show(Progress(**progress))
        alive = board.client.nthreads()
        states = {worker: task.status for worker, task in tasks.items()}  # read once, since they change at any time
        if set(states.values()) == {"finished"}:
            return
        lost = sorted(set(tasks) - set(alive))
        if deadline == float("inf") and (lost or set(states.values()) - {"pending", "finished"}):
            deadline = time.monotonic() + GRACE_SECONDS
            board.post("open", False)
        if time.monotonic() > deadline or all(state != "pending" or at in lost for at, state in states.items()):
            break
    if lost:
        raise CollectiveError(f"the worker {', '.join(lost)} died or left during the fit: see its log")
    errors = [task.exception() for task in tasks.values() if task.status == "error"]
    cause = cause_among(errors or [CollectiveError("a task of the fit was cancelled")])
    cause.add_note("The workers are: " + ", ".join(f"rank {rank} at {worker}" for rank, worker in enumerate(tasks)))
    raise cause


def _call_off(board: _Board, leader: Future[Any] | None) -> Fitted | None:
    """Gives the rounds that the first rank has finished, if it stops in time to post them."""
    if board.read("open") and leader is not None:
        board.post("open", False)
        with suppress(TimeoutError, CancelledError):
            wait([leader], timeout=GRACE_SECONDS)
    posted = board.read("finished")
    return None if posted is None else pickle.loads(posted)


def fit_on_cluster(client: Client, estimator: Estimator, work: Work, show: Callback) -> Outcome:
    timeout = settings_of({"collective_timeout": estimator.get_params()["collective_timeout"]}).timeout
    sets = [partitions_by_worker(client, whole) for (whole,) in (work.training, *work.validation)]
    workers = sorted({worker for partitions in sets for worker in partitions})
    board = _Board(client, f"hedgerow-{uuid.uuid4().hex}")
    plan = _Plan(estimator, board.name, len(workers), timeout, replace(work, training=[], validation=[]))
    tasks: dict[str, Future[Any]] = {}
    with Lock("hedgerow-fit"):  # two fits could each take some of the workers, and wait for the rest
        board.post("open", True)
        try:
            for rank, worker in enumerate(workers):
                own = [partitions.get(worker, []) for partitions in sets]
                tasks[worker] = client.submit(_train_rank, plan, rank, own, workers=[worker], pure=False)
            _await_ranks(board, tasks, show)
            outcome: Outcome = tasks[workers[0]].result()
        except BaseException as error:
            if (finished := _call_off(board, tasks.get(workers[0]))) is None:
                raise
            return replace(finished, failure=error)
        finally:
            board.clear()
            client.cancel(list(tasks.values()))
    show(Progress(outcome.model.n_rounds if isinstance(outcome, Fitted) else outcome.n_estimators, {}))
    return outcome
