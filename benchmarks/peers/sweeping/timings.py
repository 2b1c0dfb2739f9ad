"""Timing whole fits, and printing each case as it ends."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from statistics import median

from stopwatch import timed
from sweeping.cases import Case
from sweeping.fits import Fit
from sweeping.inputs import Input

WARM_UP_CELLS = 1 << 18


class Timings:
    """One library's runs, by case."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self._runs: dict[str, list[float]] = defaultdict(list)

    def add_run(self, name: str, case: Case, data: Input) -> None:
        rounds, seconds = timed(lambda: self._fit(case, data))
        if rounds != case.rounds:
            raise RuntimeError(f"{name} ended after {rounds} rounds of {case.rounds}")
        self._runs[name].append(seconds)

    def measure(self, name: str, case: Case, data: Input, repeats: int, enough: float) -> None:
        """A short fit comes first, which loads the case's kernels."""
        self._fit(replace(case, rounds=1), data.first(max(200, WARM_UP_CELLS // case.table.features)))
        while len(self._runs[name]) < repeats and sum(self._runs[name]) < enough:
            self.add_run(name, case, data)

    def medians(self) -> dict[str, float]:
        return {name: median(runs) for name, runs in self._runs.items()}


def print_line(name: str, *cells: str) -> None:
    print(f"{name:24}" + "".join(f"{cell:>15}" for cell in cells), flush=True)
