"""Times prediction and SHAP beside XGBoost, with a model that hedgerow trains on a workload for 100 rounds.

    python benchmarks/peers/inference.py                  # on the CPU, with a tenth of the rows
    python benchmarks/peers/inference.py --device cuda

Runs are interleaved, and times are medians. Loading the model and preparing it are left out for both libraries.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from stopwatch import timed
from tables.synthetic import Dense, write_dense
from tables.workloads import WORKLOADS
from views.markdown_table import print_table

MOST_ROWS = {
    "cpu": {"batch": 1_000_000, "one-row": 50_000, "contribs": 4000, "interactions": 1000},
    "cuda": {"batch": 10_000_000, "contribs": 100_000, "interactions": 100_000},
}
MOST_CELLS = 100_000_000
HEADER = ["Kind", "Rows", "Ours, s", "XGBoost, s", "XGBoost / ours", "Largest difference"]
Timing = tuple[float, np.ndarray]


@dataclass(frozen=True)
class Race:
    args: argparse.Namespace
    folder: Path
    x: np.ndarray

    def train(self, y: np.ndarray, params: dict[str, object]) -> None:
        np.save(self.folder / "y.npy", y)
        files = ["--data", "x.npy", "--label", "y.npy", "--model", "model.json"]
        settings = [f"{name}={value}" for name, value in params.items()]
        subprocess.run([self.args.programs / "hedgerow", "train", *files, *settings], cwd=self.folder, check=True)
        self.x.tofile(self.folder / "x.raw")

    def in_cpp(self, kind: str, rows: int, *library: str) -> Timing:
        program = self.args.programs / f"{self.args.device}_inference_times"
        command = [program, kind, "model.json", str(rows), "x.raw", "result.raw", str(self.args.threads), *library]
        done = subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, text=True, check=True)
        return float(done.stdout), np.fromfile(self.folder / "result.raw", np.float32)

    def in_xgboost(self, kind: str, rows: int) -> Timing:
        xgboost: Any = import_module("xgboost")
        if kind == "one-row":
            return self.in_cpp(kind, rows, str(xgboost.libpath.find_lib_path()[0]))
        on_gpu = self.args.device == "cuda"
        if on_gpu and not xgboost.build_info()["USE_CUDA"]:
            raise SystemExit("this XGBoost has no CUDA, and would fall back to the CPU")
        arrays: Any = import_module("cupy") if on_gpu else np
        model = xgboost.Booster(
            {"device": self.args.device, "nthread": self.args.threads}, model_file=self.folder / "model.json"
        )

        synchronise = arrays.cuda.Device().synchronize if on_gpu else lambda: None

        def run(count: int) -> Timing:
            x = arrays.asarray(self.x[:count])
            matrix = None if kind == "batch" else xgboost.DMatrix(x)

            def predict() -> Any:
                result = model.inplace_predict(x) if matrix is None else model.predict(matrix, **{f"pred_{kind}": True})
                synchronise()
                return result

            synchronise()
            result, seconds = timed(predict)
            return seconds, (arrays.asnumpy(result) if on_gpu else result).ravel()

        run(rows if on_gpu else rows // 100)  # on a GPU this also fills its pools of memory
        return run(rows)

    def measure(self, kind: str, rows: int) -> dict[str, str]:
        ours, theirs, difference = [], [], 0.0
        for _ in range(self.args.repeats):
            (our_time, our_cells), (their_time, their_cells) = self.in_cpp(kind, rows), self.in_xgboost(kind, rows)
            ours.append(our_time)
            theirs.append(their_time)
            difference = max(difference, float(np.max(np.abs(our_cells - their_cells))))
        figures = [f"{median(ours):.4g}", f"{median(theirs):.4g}", f"{median(theirs) / median(ours):.1f}"]
        return dict(zip(HEADER, [kind, f"{rows:,}", *figures, f"{difference:.1e}"], strict=True))


def main() -> None:
    dense = {name: load.source for name, load in WORKLOADS.items() if isinstance(load.source, Dense)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", nargs="?", choices=dense, default="higgs")
    parser.add_argument("--device", choices=MOST_ROWS, default="cpu")
    parser.add_argument("--kinds", nargs="+", choices=MOST_ROWS["cpu"], default=list(MOST_ROWS["cpu"]))
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--programs", type=lambda text: Path(text).resolve(), default=Path(__file__).resolve().parents[2] / "build/bin"
    )
    args = parser.parse_args()
    if not (args.programs / f"{args.device}_inference_times").is_file():
        parser.error(
            f"{args.programs} has no {args.device}_inference_times: run `make build bench`, or give --programs"
        )

    spec, params = dense[args.workload], WORKLOADS[args.workload].params
    with tempfile.TemporaryDirectory() as folder:
        y = write_dense(Path(folder, "x.npy"), spec, spec.rows // (10 if args.device == "cpu" else 1), 0, 0)
        race = Race(args, Path(folder), np.load(Path(folder, "x.npy")))
        race.train(y, params | {"num_round": 100, "device": args.device})
        sizes = {kind: min(rows, len(y)) for kind, rows in MOST_ROWS[args.device].items()}
        width = params.get("num_class", 1) * (spec.features + 1) ** 2
        sizes["interactions"] = min(sizes["interactions"], MOST_CELLS // width)
        print_table(HEADER, [race.measure(kind, rows) for kind, rows in sizes.items() if kind in args.kinds])


if __name__ == "__main__":
    main()
