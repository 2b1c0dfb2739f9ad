"""Runs the workloads on hedgerow and the installed peers side by side.

    python benchmarks/peers higgs year                  # on the CPU: a tenth of the rows, 20 rounds
    python benchmarks/peers higgs --device cuda         # on a GPU: all rows, 100 rounds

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
from workloads import COMMON, TEST_ROWS, WORKLOADS, table

HEADER = ["Workload", "Library", "Bin, s", "Train, s", "Train, range", "Train / ours", "Test loss", "Loss / ours"]


def loss_of(objective: str, predictions: np.ndarray, labels: np.ndarray) -> float:
    """RMSE or log loss, computed here so that it means the same for every library."""
    p = predictions.astype(np.float64).reshape(len(labels), -1)
    if objective == "reg:squarederror":
        return float(np.sqrt(np.mean((p[:, 0] - labels) ** 2)))
    shares = np.hstack([1 - p, p]) if p.shape[1] == 1 else p
    return float(-np.mean(np.log(np.maximum(shares[np.arange(len(labels)), labels.astype(int)], 1e-16))))


def race(job: Job, contenders: dict[str, Contender], repeats: int) -> dict[str, list[Result]]:
    """Warms each library up with one round, which also finds those that cannot run the job."""
    results: dict[str, list[Result]] = {}
    for name, run in contenders.items():
        try:
            run(replace(job, rounds=1))
            results[name] = []
        except Unsupported as reason:
            print(f"  left out {name}: {reason}", file=sys.stderr)
    for repeat in range(repeats):
        for name, runs in results.items():
            runs.append(contenders[name](job))
            print(f"  run {repeat + 1} of {name}: {runs[-1].train:.3f} s", file=sys.stderr, flush=True)
    return results


def rows_of(workload: str, results: dict[str, list[Result]], objective: str, labels: np.ndarray) -> list[list[str]]:
    times = {name: sorted(run.train for run in runs) for name, runs in results.items()}
    losses = {name: median(loss_of(objective, r.predictions, labels) for r in runs) for name, runs in results.items()}
    compared = "hedgerow" in results
    return [
        [
            workload,
            name,
            f"{median(run.bin for run in runs):.3f}",
            f"{median(times[name]):.3f}",
            f"{times[name][0]:.3f} to {times[name][-1]:.3f}",
            f"{median(times[name]) / median(times['hedgerow']):.2f}" if compared else "",
            f"{losses[name]:.5f}",
            f"{losses[name] / losses['hedgerow']:.4f}" if compared else "",
        ]
        for name, runs in results.items()
    ]


def measure(workload: str, contenders: dict[str, Contender], args: argparse.Namespace) -> list[list[str]]:
    spec, on_cpu = WORKLOADS[workload], args.device == "cpu"
    rows = max(1, int(spec.rows * (args.scale or (0.1 if on_cpu else 1))))
    rounds = args.rounds or (20 if on_cpu else 100)
    print(f"{workload}: {rows} by {spec.features}, {rounds} rounds on {args.device}", file=sys.stderr, flush=True)
    (x, y), (test_x, test_y) = table(spec, rows, args.seed, 0), table(spec, TEST_ROWS, args.seed, 1)
    params = COMMON | spec.params | dict(args.set)
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"x": x, "y": y, "test_x": test_x}.items():
            np.save(Path(folder, f"{name}.npy"), array)
        job = Job(x, y, test_x, params, rounds, args.device, args.threads, Path(folder))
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
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--repeats", type=int, default=3, help="at least 3")
    parser.add_argument("--scale", type=float, help="the fraction of the rows")
    parser.add_argument("--rounds", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", type=setting, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/hedgerow")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}: choose from {', '.join(WORKLOADS)}")
    if args.repeats < 3:
        parser.error("a median needs --repeats of at least 3")
    if not args.program.is_file():
        parser.error(f"{args.program} does not exist: run `make build`, or give --program")
    return args


def main() -> None:
    args = parse_arguments()
    contenders: dict[str, Contender] = {"hedgerow": partial(hedgerow, args.program), **installed(args.peers)}
    rows = [row for workload in args.workloads or WORKLOADS for row in measure(workload, contenders, args)]
    widths = [max(map(len, column)) for column in zip(HEADER, *rows, strict=True)]
    for row in [HEADER, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |")
    if not any(row[1] == "hedgerow" for row in rows):
        sys.exit("hedgerow ran none of the workloads")


if __name__ == "__main__":
    main()
