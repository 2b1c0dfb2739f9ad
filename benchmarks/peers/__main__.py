"""Runs workloads on hedgerow and its peers side by side.

    python benchmarks/peers higgs year                    # on the CPU: a tenth of the rows, 20 rounds
    python benchmarks/peers main --device cuda            # on a GPU: all rows, 100 rounds
    python benchmarks/peers real --save real.json         # for report.py, which merges files and draws the chart
    python benchmarks/peers wide-sparse --rounds 0        # binning alone
    python benchmarks/peers higgs --ranks 2 --peers       # beside the same threads in two MPI processes

Runs are interleaved, so that a busy machine slows all alike, and times are medians.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters import OURS, PEERS
from contest import Rules, compete, say
from job import is_cpu
from options import count, job_parser, make_jobs, positive, require_program
from report import print_report
from results import Race, merge, save
from tables.workloads import GROUPS, WORKLOADS
from worker import Worker


def hardware(device: str) -> str:
    if is_cpu(device):
        names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return str(names[0]) if names else platform.machine()
    with suppress(OSError, subprocess.CalledProcessError):
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", f"--id={device.partition(':')[2] or 0}"]
        return subprocess.check_output(query, text=True).strip()
    return "an unknown GPU"


def run_all(args: argparse.Namespace, folder: Path) -> list[Race]:
    """The libraries are imported while the tables are made, and nothing else runs while one is timed."""
    machine, rules, races = hardware(args.device), Rules(args.repeats, args.enough, args.limit), []
    with ExitStack() as stack:

        def hire(library: str, ranks: int = 1) -> Worker:
            return stack.enter_context(closing(Worker(library, args.threads, folder, ranks)))

        workers = {name: hire(name) for name in dict.fromkeys([OURS, *args.peers])}
        if args.ranks > 1:
            workers[f"{OURS}, {args.ranks} ranks"] = hire(OURS, args.ranks)
        for name, job in make_jobs(args, args.workloads, folder).items():
            rows, features = job.table.training.rows, job.table.training.features
            say(f"{name}: {rows} by {features}, {job.rounds} rounds")
            conditions = (machine, job.device, job.threads, rows, features, job.rounds, args.seed, job.params)
            races.append(Race(name, *conditions, compete(job, workers, rules)))
            if args.save:
                save(args.save, races)
    return races


def parse_arguments() -> argparse.Namespace:
    parser = job_parser(__doc__, "cpu")
    choices = f"{', '.join(WORKLOADS)}, or the groups {', '.join(GROUPS)}"
    add = parser.add_argument
    add("workloads", nargs="*", default=["main"], help=f"from {choices}; main if none is named")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    add("--ranks", type=count, default=1, help="also run hedgerow under mpirun")
    add("--rounds", type=int, help="0 only bins")
    add("--repeats", type=count, default=3, help="the most runs of a library on a workload")
    add("--enough", type=positive, default=60, help="start no repeat that would take their wall time past this")
    add("--limit", type=positive, default=600, help="stop a library that takes longer over one stage, in seconds")
    add("--save", type=Path, metavar="FILE", help="write the results as JSON, after each workload")
    add("--only-tables", action="store_true", help="fill the folder of --tables, and time nothing")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS) - set(GROUPS):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}: choose from {choices}")
    if args.rounds is None:
        args.rounds = 20 if is_cpu(args.device) else 100
    if args.rounds < 0:
        parser.error("--rounds must be 0 or more")
    if args.save and (args.save.is_dir() or not os.access(args.save.parent, os.W_OK)):
        parser.error(f"cannot write {args.save}: name a file in a writable folder")
    if args.only_tables and not args.tables:
        parser.error("--only-tables needs --tables FOLDER")
    if not args.only_tables:
        require_program(parser, args.program)
    args.workloads = list(dict.fromkeys(name for word in args.workloads for name in GROUPS.get(word, [word])))
    return args


def main() -> None:
    args = parse_arguments()
    if args.only_tables:
        make_jobs(args, args.workloads, args.tables)
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # so that the workers and the tables go too
    with TemporaryDirectory() as folder:
        races = run_all(args, Path(folder).resolve())
    print_report(merge(races))
    if not races or not all(race.entries[OURS].runs for race in races):
        sys.exit("hedgerow did not run every workload")


if __name__ == "__main__":
    main()
