"""Times prediction and SHAP beside other libraries, with a model that hedgerow trains on a workload for 100 rounds.

    python benchmarks/peers/inference.py                  # on the CPU, with a tenth of the rows, and beside oneDAL too
    python benchmarks/peers/inference.py --device cuda    # beside nvForest too

Those two take part if they are installed. Runs are interleaved, and times are medians. Loading the model
and preparing it are left out for every library.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

from inference_peers import NvForest, OneDal, Peer, Timing, XGBoost
from tables.synthetic import Dense, write_dense
from tables.workloads import WORKLOADS
from views.markdown_table import print_table

MOST_ROWS = {
    "cpu": {"batch": 1_000_000, "one-row": 50_000, "contribs": 4000, "interactions": 1000},
    "cuda": {"batch": 10_000_000, "contribs": 100_000, "interactions": 100_000},
}
SMALL_BATCHES = {"cpu": [], "cuda": [1, 100, 10_000]}
MOST_CELLS = 100_000_000
# For each device, a library that only predicts: its name, its module and its class.
PREDICTORS = {"cpu": ("oneDAL", "daal4py", OneDal), "cuda": ("nvForest", "nvforest", NvForest)}


@dataclass(frozen=True)
class Race:
    args: argparse.Namespace
    folder: Path
    x: np.ndarray
    xgboost: XGBoost
    predictors: dict[str, Peer]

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

    def peers(self, kind: str, rows: int) -> dict[str, Callable[[], Timing]]:
        if kind == "one-row":
            return {"XGBoost": partial(self.in_cpp, kind, rows, str(self.xgboost.module.libpath.find_lib_path()[0]))}
        libraries = {"XGBoost": self.xgboost, **(self.predictors if kind == "batch" else {})}
        return {name: partial(peer.time, peer.prepare(kind, self.x[:rows])) for name, peer in libraries.items()}

    def measure(self, kind: str, rows: int) -> dict[str, str]:
        peers = self.peers(kind, rows)
        theirs: dict[str, list[float]] = {name: [] for name in peers}
        ours, difference = [], 0.0
        for _ in range(self.args.repeats):
            our_time, our_cells = self.in_cpp(kind, rows)
            ours.append(our_time)
            for name, run in peers.items():
                their_time, their_cells = run()
                theirs[name].append(their_time)
                difference = max(difference, float(np.max(np.abs(our_cells - their_cells))))
        line = {"Kind": kind, "Rows": f"{rows:,}", "Ours, s": f"{median(ours):.4g}"}
        for name, times in theirs.items():
            line |= {f"{name}, s": f"{median(times):.4g}", f"{name} / ours": f"{median(times) / median(ours):.1f}"}
        return line | {"Largest difference": f"{difference:.1e}"}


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
        setting = (Path(folder, "model.json"), args.device, args.threads)
        name, module, predictor = PREDICTORS[args.device]
        predictors: dict[str, Peer] = {name: predictor(*setting)} if find_spec(module) else {}
        race = Race(args, Path(folder), np.load(Path(folder, "x.npy")), XGBoost(*setting), predictors)
        race.train(y, params | {"num_round": 100, "device": args.device})
        sizes = {kind: min(rows, len(y)) for kind, rows in MOST_ROWS[args.device].items()}
        width = params.get("num_class", 1) * (spec.features + 1) ** 2
        sizes["interactions"] = min(sizes["interactions"], MOST_CELLS // width)
        cases = [*(("batch", rows) for rows in SMALL_BATCHES[args.device] if rows < len(y)), *sizes.items()]
        figures = [f"{peer}{figure}" for peer in ("XGBoost", *predictors) for figure in (", s", " / ours")]
        header = ["Kind", "Rows", "Ours, s", *figures, "Largest difference"]
        print_table(header, [race.measure(kind, rows) for kind, rows in cases if kind in args.kinds])


if __name__ == "__main__":
    main()
