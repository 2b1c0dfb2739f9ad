"""What was measured, as JSON, and how several files make one table."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

from adapters import OURS
from answer import ABSENT
from stopwatch import Run
from tables.workloads import WORKLOADS


@dataclass
class Entry:
    """One library in one race. It has runs or a failure."""

    version: str = ""
    runs: list[Run] = field(default_factory=list)
    loss: float | None = None
    failure: str = ""
    wall: float = 0.0  # seconds for all the runs, with what is not timed
    earlier: bool = False  # in a merged race, whether hedgerow's times are from a later one

    def seconds(self, stage: str) -> float | None:
        times = [time for run in self.runs if (time := run.time(stage))]
        return median(times) if times else None


@dataclass
class Race:
    """The libraries on one workload, side by side."""

    workload: str
    hardware: str
    device: str
    threads: int
    rows: int
    features: int
    rounds: int
    seed: int
    params: dict[str, Any]
    entries: dict[str, Entry]

    def conditions(self) -> str:
        return json.dumps(vars(self) | {"entries": None}, sort_keys=True)

    def seconds(self, stage: str, library: str = OURS) -> float | None:
        return self.entries.get(library, Entry()).seconds(stage)

    def ratio(self, stage: str, library: str, other: str = OURS) -> float | None:
        """The first library's time over the other's, if both have one."""
        first, second = self.seconds(stage, library), self.seconds(stage, other)
        return first / second if first and second else None


def merge(races: list[Race]) -> list[Race]:
    """One race for each set of conditions, in the order of the workloads. The last to try a library speaks for it."""
    merged: dict[str, Race] = {}
    places = {name: place for place, name in enumerate(WORKLOADS)}
    for race in sorted(races, key=lambda race: places.get(race.workload, len(places))):
        older = merged.get(race.conditions(), replace(race, entries={})).entries
        entries = {name: replace(entry, earlier=True) for name, entry in older.items()}
        entries |= {name: entry for name, entry in race.entries.items() if entry.failure != ABSENT or name not in older}
        merged[race.conditions()] = replace(race, entries=entries)
    return list(merged.values())


def save(path: Path, races: list[Race]) -> None:
    """One race a line, so that the files compare well."""
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.write_text("[\n" + ",\n".join(json.dumps(asdict(race)) for race in races) + "\n]\n")
    unfinished.replace(path)


def load(path: Path) -> list[Race]:
    def entry(fields: dict[str, Any]) -> Entry:
        runs = [Run(**run) for run in fields.pop("runs")]
        return Entry(**fields, runs=runs)

    return [
        Race(**race | {"entries": {name: entry(fields) for name, fields in race["entries"].items()}})
        for race in json.loads(path.read_text())
    ]
