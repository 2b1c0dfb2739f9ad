"""The options that choose a job, which the benchmark and bandwidth.py share."""

from __future__ import annotations

import argparse
import os
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from job import Job, is_cpu
from tables.files import write_table
from tables.real import MissingData
from tables.workloads import WORKLOADS

CORES = len(os.sched_getaffinity(0))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hedgerow/data"
PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/hedgerow"


def setting(word: str) -> tuple[str, Any]:
    name, text = word.split("=")
    for kind in (int, float):
        try:
            return name, kind(text)
        except ValueError:
            continue
    return name, text


def positive(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def absolute(text: str) -> Path:
    return Path(text).resolve()


def require_program(parser: argparse.ArgumentParser, program: Path) -> None:
    if not program.is_file():
        parser.error(f"{program} does not exist: run `make build`, or give --program")


def job_parser(description: str | None, device: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default=device)
    parser.add_argument("--threads", type=count, default=CORES)
    parser.add_argument("--scale", type=positive, help="the fraction of the rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--program", type=absolute, default=PROGRAM, help="the hedgerow command")
    parser.add_argument("--data", type=absolute, default=CACHE, metavar="FOLDER", help="where the real data is kept")
    parser.add_argument("--tables", type=absolute, metavar="FOLDER", help="keep generated tables here for later runs")
    return parser


def _jobs_on_one_table(args: argparse.Namespace, folder: Path, names: list[str]) -> dict[str, Job]:
    jobs = {}
    for name in names:
        workload = WORKLOADS[name].but(**dict(args.set))
        scale = args.scale or (0.1 if is_cpu(args.device) and workload.shrinks else 1)
        try:
            table = write_table(folder, workload, scale, args.seed, args.data)
        except MissingData as reason:
            print(f"{name} is left out: {reason}", file=sys.stderr)
            continue
        jobs[name] = Job(table, workload.params, args.rounds, args.device, args.threads, args.program)
    return jobs


def make_jobs(args: argparse.Namespace, names: list[str], scratch: Path) -> dict[str, Job]:
    """Writes the tables that are not there yet, side by side and each once."""
    folder = args.tables or scratch
    folder.mkdir(parents=True, exist_ok=True)
    sharers = defaultdict(list)
    for name in names:
        sharers[WORKLOADS[name].table].append(name)
    with ProcessPoolExecutor(min(CORES, len(sharers))) as pool:
        batches = pool.map(partial(_jobs_on_one_table, args, folder), sharers.values())
        jobs = {name: job for batch in batches for name, job in batch.items()}
    return {name: jobs[name] for name in names if name in jobs}
