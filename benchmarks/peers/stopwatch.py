"""Times the stages of a run, which are divided as in the command's report."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
UPLOAD = "upload"  # of the floats to a GPU
BIN = "bin"  # from floats in the device's memory to a trainable matrix
FROM_HOST = "bin from host"  # from floats in host memory to a matrix that a GPU can train on
TRAIN = "train"  # from the matrix to a model, with the device idle


@dataclass(frozen=True)
class Run:
    seconds: dict[str, float] = field(default_factory=dict)  # by stage
    memory: dict[str, int] = field(default_factory=dict)  # by the keys of the command's report
    notes: list[str] = field(default_factory=list)  # how the library's work differs from the job

    def time(self, stage: str) -> float | None:
        if stage == FROM_HOST and UPLOAD in self.seconds:
            return self.seconds[UPLOAD] + self.seconds[BIN]
        return self.seconds.get(stage)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


@dataclass
class Stopwatch:
    announce: Callable[[str], None]  # is told each stage as it begins
    wait_for_device: Callable[[], None] = lambda: None
    run: Run = field(default_factory=Run)

    def time(self, stage: str, work: Callable[[], T]) -> T:
        self.announce(stage)
        result, working = timed(work)
        _, waiting = timed(self.wait_for_device)
        self.run.seconds[stage] = self.run.seconds.get(stage, 0) + working + waiting
        return result
