"""Trains on a table that is larger than the memory that it is left.

    python benchmarks/peers/paging.py gpu --share 0.25    # with a quarter as much GPU memory as the bins take
    python benchmarks/peers/paging.py gpu --rows 340000000 --libraries hedgerow    # more than 80 GB of bins
    python benchmarks/peers/paging.py cpu --features 200 --rows 12500000    # with a tenth of the floats' size

It needs the Python package, and for a GPU CuPy. The batches are drawn again for each pass, so no floats are kept.
"""

from __future__ import annotations

import argparse
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from options import count, positive
from sweeping.timings import print_line
from views.markdown_table import figure

BATCH_CELLS, DEPTH, ETA, GB = 1 << 24, 8, 0.1, 1e9
XGBOOST_PAGE_BYTES = 1 << 27  # its default is a sixteenth of the card, however little is free


@dataclass
class Table:
    """Two classes, which depend on 64 features in pairs, and less on each pair than on the last."""

    rows: int
    features: int
    library: str
    seed: int = 0

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        xp, step = import_module(self.library), BATCH_CELLS // self.features
        pairs = min(32, self.features // 2)
        weights = 3 / xp.sqrt(xp.arange(1, pairs + 1, dtype=xp.float32))
        for first in range(0, self.rows, step):
            random = xp.random.default_rng(first + self.seed)
            x = random.random((min(step, self.rows - first), self.features), xp.float32)
            score = ((x[:, :pairs] - 0.5) * (x[:, pairs : 2 * pairs] + 0.5) * weights).sum(1)
            yield x, (score > random.standard_normal(len(x), xp.float32)).astype(xp.float32)


@dataclass
class Result:
    clock: list[float]
    """At the start, and after each round."""
    predictions: Any
    outside_bytes: int
    """Of the bins, in host memory or a file."""
    moved_bytes: int = 0


def fit_hedgerow(table: Table, test: Any, args: argparse.Namespace) -> Result:
    clock = [perf_counter()]
    device = "cuda" if args.part == "gpu" else "cpu"
    model = import_module("hedgerow").Regressor(
        objective="reg:logistic", device=device, n_estimators=args.rounds, max_depth=DEPTH, learning_rate=ETA
    )
    paging = model.fit(table, callback=lambda _: clock.append(perf_counter())).paging_
    return Result(clock, model.predict(test), paging["pinned_bytes"] + paging["file_bytes"], paging["moved_bytes"])


def fit_xgboost(table: Table, test: Any, args: argparse.Namespace) -> Result:
    """The growth of the process shows that it does keep its pages on the host."""
    xgboost: Any = import_module("xgboost")
    clock, before = [perf_counter()], status("VmRSS")

    class Batches(xgboost.DataIter):  # type: ignore[misc]
        def reset(self) -> None:
            self.left = iter(table)

        def next(self, take: Any) -> bool:
            if batch := next(self.left, None):
                take(data=batch[0], label=batch[1])
            return batch is not None

    class Clock(xgboost.callback.TrainingCallback):  # type: ignore[misc]
        def after_iteration(self, *_: Any) -> bool:
            clock.append(perf_counter())
            return False

    xgboost.set_config(use_cuda_async_pool=True)
    batches = Batches(cache_prefix="pages", on_host=True, min_cache_page_bytes=XGBOOST_PAGE_BYTES)
    batches.reset()
    matrix = xgboost.ExtMemQuantileDMatrix(batches, cache_host_ratio=args.host_ratio)
    params = {"objective": "reg:logistic", "device": "cuda", "max_depth": DEPTH, "eta": ETA}
    model = xgboost.train(params, matrix, args.rounds, callbacks=[Clock()])
    return Result(clock, model.inplace_predict(test), status("VmRSS") - before)


def status(name: str) -> int:
    """One of this process's sizes, in bytes."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0])


def leave_memory(args: argparse.Namespace) -> Any:
    """Takes the rest, for as long as the result is kept."""
    cells = args.rows * args.features
    if args.part == "cpu":
        cap = int(4 * cells * (args.share or 0.1))
        return resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    cuda = import_module("cupy").cuda
    return args.share and cuda.Memory(cuda.runtime.memGetInfo()[0] - int(cells * args.share))


def measure(library: str, args: argparse.Namespace) -> list[str]:
    table = Table(args.rows, args.features, "cupy" if args.part == "gpu" else "numpy")
    x, y = next(iter(Table(args.rows, args.features, table.library, seed=1)))
    _taken = leave_memory(args)
    result = {"hedgerow": fit_hedgerow, "xgboost": fit_xgboost}[library](table, x, args)
    first, *later = (end - start for start, end in pairwise(result.clock))
    loss = -import_module(table.library).log(y * result.predictions + (1 - y) * (1 - result.predictions)).mean()
    moved = result.moved_bytes / args.rounds / GB
    traffic = [figure(moved), figure(moved / median(later))] if moved else ["", ""]
    sizes = [figure(size / GB) for size in (result.outside_bytes, status("VmHWM"))]
    return [figure(first - median(later)), figure(median(later)), *traffic, *sizes, f"{float(loss):.4f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("part", choices=("gpu", "cpu"))
    add("--rows", type=count, default=1 << 26)
    add("--features", type=count, default=256)
    add("--rounds", type=count, default=5, help="at least 2")
    add("--share", type=positive, help="the memory to leave: of the bins' size on a GPU, and of the floats' on a CPU")
    add("--libraries", nargs="+", default=["hedgerow", "xgboost"], help="XGBoost is run only on a GPU")
    add("--host-ratio", type=float, default=1, help="XGBoost's cache_host_ratio: give the least that it has room for")
    args = parser.parse_args()
    print_line("Library", "Set-up, s", "Tree, s", "GB a tree", "GB/s", "Paged, GB", "Resident, GB", "Loss")
    for library in args.libraries if args.part == "gpu" else ["hedgerow"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print_line(library, *fresh.submit(measure, library, args).result())


if __name__ == "__main__":
    main()
