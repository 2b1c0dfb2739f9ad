"""Times the Python package's `fit` beside the command's binning and training, on the same table.

    python benchmarks/peers/python_fit.py                  # 20 rounds on the CPU, with a tenth of the rows
    python benchmarks/peers/python_fit.py --device cuda    # 100 rounds, from NumPy and from CuPy

Each run is a new process. It first fits a few rows, as the peers do, or with --cold only opens its device.
Runs are interleaved, and times are medians.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from stopwatch import timed
from tables.synthetic import Dense, write_dense
from tables.workloads import WORKLOADS
from views.markdown_table import print_table

HEADER = ["Input", "fit, s", "C++, s", "fit / C++"]


def in_cpp(program: Path, folder: Path, params: dict[str, Any]) -> dict[str, float]:
    """By the library that holds the rows: from NumPy, a GPU's time includes the upload."""
    files = ["--data", "x.npy", "--label", "y.npy", "--model", "model.ubj", "--report", "report.json"]
    settings = [f"{name}={value}" for name, value in params.items()]
    subprocess.run([program, "train", *files, *settings, "verbosity=0"], cwd=folder, check=True)
    report = json.loads((folder / "report.json").read_text())
    resident = report["seconds"]["bin"] + report["seconds"]["train"]
    return {"cupy": resident, "numpy": resident + report["seconds"]["upload"] - report["open_seconds"]}


def in_python(library: str, folder: Path, params: dict[str, Any], cold: bool) -> float:
    hedgerow: Any = import_module("hedgerow")
    x, y = (import_module(library).asarray(np.load(folder / name)) for name in ("x.npy", "y.npy"))
    if params["device"] != "cpu":
        import_module("cupy").cuda.Device().synchronize()
    named = {"learning_rate" if name == "eta" else name: value for name, value in params.items() if name != "num_class"}
    model = (hedgerow.Regressor if params["objective"].startswith("reg:") else hedgerow.Classifier)(**named)
    if not cold:
        model.fit(x[:10_000], y[:10_000])
    _, seconds = timed(lambda: model.fit(x, y))
    if model.model_.to_bytes() != (folder / "model.ubj").read_bytes():
        raise SystemExit("the package and the command trained different models")
    return seconds


def main() -> None:
    dense = {name: load.source for name, load in WORKLOADS.items() if isinstance(load.source, Dense)}
    dense = {name: source for name, source in dense.items() if not source.categories}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", nargs="?", choices=dense, default="higgs")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--program", type=Path, default=Path(__file__).resolve().parents[2] / "build/bin/hedgerow")
    args = parser.parse_args()

    on_gpu, spec = args.device == "cuda", dense[args.workload]
    params = WORKLOADS[args.workload].params | {"n_estimators": 100 if on_gpu else 20, "device": args.device}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in ("numpy", "cupy")[: 1 + on_gpu]}
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as name, fresh:
        folder = Path(name)
        np.save(folder / "y.npy", write_dense(folder / "x.npy", spec, spec.rows // (1 if on_gpu else 10), 0, 0))
        for _ in range(args.repeats):
            native = in_cpp(args.program.resolve(), folder, params)
            for library, runs in times.items():
                runs.append((fresh.submit(in_python, library, folder, params, args.cold).result(), native[library]))
    rows = []
    for library, runs in times.items():
        python, cpp = map(median, zip(*runs, strict=True))
        rows.append(dict(zip(HEADER, [library, f"{python:.3f}", f"{cpp:.3f}", f"{python / cpp:.2f}"], strict=True)))
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
