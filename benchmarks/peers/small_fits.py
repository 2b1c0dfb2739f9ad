"""Times whole fits of small tables on the CPU, beside XGBoost and LightGBM.

    python benchmarks/peers/small_fits.py                  # every case
    python benchmarks/peers/small_fits.py 'rank-*'         # some cases

It needs the Python package. The libraries take turns, and times are medians.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from typing import Any

from options import CORES, count
from sweeping.cases import Case, classes, dense
from sweeping.fits import fit_hedgerow, fit_lightgbm, fit_xgboost
from sweeping.inputs import Inputs
from sweeping.timings import Timings, print_line
from views.markdown_table import figure

SHAPES = [(1000, 10), (1000, 100), (2000, 30), (10_000, 30), (10_000, 200), (100_000, 30), (100_000, 200)]
TINY, SMALL = dense(1000, 20).but(max_depth=6), dense(10_000, 50).but(max_depth=6)
SETTINGS: dict[str, Callable[[Any], Case]] = {
    "rounds-1000": lambda case: replace(case, rounds=1000).but(max_depth=4, eta=0.02),
    "sampled": lambda case: case.but(subsample=0.7, colsample_bytree=0.7),
    "bynode": lambda case: case.but(colsample_bynode=0.3),
    "leaves-31": lambda case: case.but(grow_policy="lossguide", max_depth=0, max_leaves=31),
    "categories": lambda case: replace(case, table=replace(case.table, categories=(5, 20, 100))),
    "rank": lambda case: replace(case, table=replace(case.table, classes=0), group_rows=50).but(objective="rank:ndcg"),
}
CASES: dict[str, Case] = {
    **{f"{rows}x{features}": dense(rows, features).but(max_depth=6) for rows, features in SHAPES},
    **{f"{name}-{case.table.rows}": change(case) for name, change in SETTINGS.items() for case in (TINY, SMALL)},
    **{f"classes-100-{rows}": classes(100, rows, rounds=10).but(max_depth=6) for rows in (2000, 10_000)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="CASE", help=f"names or patterns, from {', '.join(CASES)}")
    add("--threads", type=count, default=CORES)
    add("--repeats", type=count, default=3)
    args = parser.parse_args()
    chosen = [name for name in CASES if any(fnmatch(name, pattern) for pattern in args.patterns)]
    if not chosen:
        parser.error(f"no case has such a name: choose from {', '.join(CASES)}")

    inputs = Inputs((CASES[name] for name in chosen), scale=1)
    libraries = [Timings(fit) for fit in (fit_hedgerow, fit_xgboost, fit_lightgbm)]
    print_line("Case", "Rounds", "Ours, s", "XGBoost, s", "LightGBM, s", "Times as fast")
    for name in chosen:
        case = CASES[name].but(device="cpu", nthread=args.threads)
        data = inputs.of(case)
        for runs in range(1, args.repeats + 1):
            for library in libraries:
                library.measure(name, case, data, runs, enough=float("inf"))
        ours, *theirs = (library.medians()[name] for library in libraries)
        print_line(name, str(case.rounds), *map(figure, (ours, *theirs)), f"{min(theirs) / ours:.1f}")


if __name__ == "__main__":
    main()
