"""The libraries on one job: all warm up at once, and then they take turns."""

from __future__ import annotations

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from job import Job
from results import Entry
from stopwatch import timed
from worker import Worker

START = time.monotonic()


@dataclass(frozen=True)
class Rules:
    repeats: int
    enough: float  # wall seconds for all of a library's runs, which the first may exceed
    limit: float  # seconds for one stage of a run


def say(message: str) -> None:
    print(f"[{time.monotonic() - START:5.1f} s] {message}", file=sys.stderr, flush=True)


def _take_turn(name: str, worker: Worker, job: Job, limit: float, entry: Entry) -> None:
    answer, seconds = timed(lambda: worker.ask(job, limit, test=not entry.runs))
    entry.wall += seconds
    if answer.run is None:
        entry.runs, entry.loss, entry.failure = [], None, answer.failure
        return
    entry.loss = entry.loss if entry.runs else answer.loss
    entry.runs.append(answer.run)
    say(f"  {name}: " + ", ".join(f"{stage} {spent:.3f} s" for stage, spent in answer.run.seconds.items()))


def compete(job: Job, workers: dict[str, Worker], rules: Rules) -> dict[str, Entry]:
    with ThreadPoolExecutor(len(workers)) as pool:
        answers = pool.map(lambda worker: worker.warm_up(job, rules.limit), workers.values())
        entries = {name: Entry(each.version, failure=each.failure) for name, each in zip(workers, answers, strict=True)}
    for done in range(rules.repeats):
        for name, entry in entries.items():
            if not entry.failure and len(entry.runs) == done and entry.wall * (done + 1) <= rules.enough * done:
                _take_turn(name, workers[name], job, rules.limit, entry)
    for name, entry in entries.items():
        if entry.failure:
            say(f"  {name}: {entry.failure}")
    return entries
