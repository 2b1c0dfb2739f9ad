"""Runs the workloads on hedgerow and the installed peers side by side.

    python benchmarks/peers higgs year                  # on the CPU: a tenth of the rows, 20 rounds
    python benchmarks/peers higgs --device cuda         # on a GPU: all rows, 100 rounds
    python benchmarks/peers wide-sparse --rounds 0      # binning alone
    python benchmarks/peers higgs --ranks 2 --peers     # beside the same threads in two MPI processes

Runs are interleaved, so that a busy machine slows all alike, and times are medians.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from contenders import PEERS, Contender, Job, Result, Unsupported, hedgerow, installed
from report import Row, print_table
from sparse import SparseTable, write_libsvm
from workloads import COMMON, TEST_ROWS, WORKLOADS, table

HEADER = [
    "Workload",
    "Library",
    "Bin, s",
    "Bin / ours",
    "Train, s",
    "Train, range",
    "Train / ours",
    "Test loss",
    "Loss / ours",
    "Peak device bytes",
]


def loss_of(objective: str, predictions: np.ndarray, labels: np.ndarray) -> float:
    """RMSE or log loss, computed here so that it means the same for every library."""
    p = predictions.astype(np.float64).reshape(len(labels), -1)
    if objective == "reg:squarederror":
        return float(np.sqrt(np.mean((p[:, 0] - labels) ** 2)))
    shares = np.hstack([1 - p, p]) if p.shape[1] == 1 else p
    return float(-np.mean(np.log(np.maximum(shares[np.arange(len(labels)), labels.astype(int)], 1e-16))))


def race(job: Job, contenders: dict[str, Contender], repeats: int) -> dict[str, list[Result]]:
    """Warms each library up with at most one round, which also finds those that cannot run the job."""
    results: dict[str, list[Result]] = {}
    for name, run in contenders.items():
        try:
            run(replace(job, rounds=min(job.rounds, 1)))
            results[name] = []
        except Unsupported as reason:
            print(f"  left out {name}: {reason}", file=sys.stderr)
    for repeat in range(repeats):
        for name, runs in results.items():
            runs.append(contenders[name](job))
            print(f"  run {repeat + 1} of {name}: {runs[-1].bin + runs[-1].train:.3f} s", file=sys.stderr, flush=True)
    return results


def rows_of(workload: str, results: dict[str, list[Result]], objective: str, labels: np.ndarray) -> list[Row]:
    def loss(runs: list[Result]) -> float:
        return median(loss_of(objective, run.predictions, labels) for run in runs if run.predictions is not None)

    rows = []
    ours = results.get("hedgerow")
    for name, runs in results.items():
        binning, times = median(run.bin for run in runs), sorted(run.train for run in runs)
        row = {"Workload": workload, "Library": name, "Bin, s": f"{binning:.3f}"}
        if ours:
            row["Bin / ours"] = f"{binning / median(run.bin for run in ours):.2f}"
        if runs[0].predictions is not None:
            row["Train, s"] = f"{median(times):.3f}"
            row["Train, range"] = f"{times[0]:.3f} to {times[-1]:.3f}"
            row["Test loss"] = f"{loss(runs):.5f}"
            if ours:
                row["Train / ours"] = f"{median(times) / median(run.train for run in ours):.2f}"
                row["Loss / ours"] = f"{loss(runs) / loss(ours):.4f}"
        if peaks := [run.peak_device_bytes for run in runs if run.peak_device_bytes is not None]:
            row["Peak device bytes"] = f"{max(peaks):,}"
        rows.append(row)
    return rows


def share(folder: Path, name: str, x: np.ndarray | SparseTable, y: np.ndarray) -> Any:
    """Saves the rows for hedgerow, and returns them as the peers take them."""
    if isinstance(x, SparseTable):
        write_libsvm(folder / f"{name}.svm", x, y)
        return x.to_scipy()
    np.save(folder / f"{name}.npy", x)
    return x


def measure(workload: str, contenders: dict[str, Contender], args: argparse.Namespace) -> list[Row]:
    spec, on_cpu = WORKLOADS[workload], args.device == "cpu"
    rows = max(1, int(spec.rows * (args.scale or (0.1 if on_cpu else 1))))
    rounds = (20 if on_cpu else 100) if args.rounds is None else args.rounds
    print(f"{workload}: {rows} by {spec.features}, {rounds} rounds on {args.device}", file=sys.stderr, flush=True)
    (x, y), (test_x, test_y) = table(spec, rows, args.seed, 0), table(spec, TEST_ROWS, args.seed, 1)
    params = COMMON | spec.params | dict(args.set)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "y.npy", y)
        training, test = share(folder, "x", x, y), share(folder, "test_x", test_x, test_y)
        job = Job(training, y, test, params, rounds, args.device, args.threads, folder)
        return rows_of(workload, race(job, contenders, args.repeats), str(params["objective"]), test_y)


def setting(word: str) -> tuple[str, Any]:
    name, text = word.split("=")
    for kind in (int, float):
        try:
            return name, kind(text)
        except ValueError:
            continue
    return name, text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", help=f"from {', '.join(WORKLOADS)}; all if none is named")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--ranks", type=int, default=1, help="also run hedgerow under mpirun")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--repeats", type=int, default=3, help="at least 3")
    parser.add_argument("--scale", type=float, help="the fraction of the rows")
    parser.add_argument("--rounds", type=int, help="0 only bins")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/hedgerow")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}: choose from {', '.join(WORKLOADS)}")
    if args.repeats < 3:
        parser.error("a median needs --repeats of at least 3")
    if args.rounds is not None and args.rounds < 0:
        parser.error("--rounds must be 0 or more")
    if not args.program.is_file():
        parser.error(f"{args.program} does not exist: run `make build`, or give --program")
    return args


def main() -> None:
    args = parse_arguments()
    contenders: dict[str, Contender] = {"hedgerow": partial(hedgerow, args.program), **installed(args.peers)}
    if args.ranks > 1:
        contenders[f"hedgerow, {args.ranks} ranks"] = partial(hedgerow, args.program, ranks=args.ranks)
    rows = [row for workload in args.workloads or WORKLOADS for row in measure(workload, contenders, args)]
    print_table(HEADER, rows)
    if not any(row["Library"] == "hedgerow" for row in rows):
        sys.exit("hedgerow ran none of the workloads")


if __name__ == "__main__":
    main()
