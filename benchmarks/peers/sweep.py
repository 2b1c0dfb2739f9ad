"""Times whole fits from host memory, changing one setting at a time, and fails if it finds a slow corner.

    python benchmarks/peers/sweep.py                       # every case on a GPU, beside XGBoost
    python benchmarks/peers/sweep.py --alone               # without XGBoost: only jumps and savings are judged
    python benchmarks/peers/sweep.py base 'bins-*'         # some cases

It needs the Python package. Times are medians, and the cases that break a rule are timed again before the verdict.
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from fnmatch import fnmatch

from options import CORES, count, positive
from sweeping.cases import CASES, SAVINGS, STEPS, Case
from sweeping.fits import fit_hedgerow, fit_xgboost
from sweeping.inputs import Inputs
from sweeping.timings import Timings, print_line
from sweeping.verdict import Fault, Saving, Step, broken_rules, short_leads
from views.markdown_table import figure

RUNS_OF_SUSPECTS = 4


def sweep(cases: dict[str, Case], args: argparse.Namespace) -> list[Fault]:
    """Prints each case as it ends."""
    inputs, ours, theirs = Inputs(cases.values(), args.scale), Timings(fit_hedgerow), Timings(fit_xgboost)
    print_line("Case", "Rounds", "Ours, s", *([] if args.alone else ["XGBoost, s", "Times as fast"]))
    for name, case in cases.items():
        data = inputs.of(case)
        libraries = [ours] if args.alone else [ours, theirs]
        for library in libraries:
            library.measure(name, case, data, args.repeats, args.enough)
        seconds = [library.medians()[name] for library in libraries]
        lead = [] if args.alone else [f"{seconds[1] / seconds[0]:.1f}"]
        print_line(name, str(case.rounds), *map(figure, seconds), *lead)

    # Another process can slow any one run. The suspects take turns, so that it would slow them alike.
    rules: list[Step | Saving] = [*STEPS, *SAVINGS]
    suspects = {name: inputs.of(cases[name]) for fault in broken_rules(rules, ours.medians()) for name in fault.cases}
    for _ in range(RUNS_OF_SUSPECTS):
        for name, data in suspects.items():
            ours.add_run(name, cases[name], data)
    for name in suspects:
        print_line(name, "timed again", figure(ours.medians()[name]))
    return broken_rules(rules, ours.medians()) + short_leads(ours.medians(), theirs.medians())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="CASE", help=f"names or patterns, from {', '.join(CASES)}")
    add("--alone", action="store_true", help="leave XGBoost out")
    add("--device", default="cuda", help="cuda, which is the default, cuda:N or cpu")
    add("--threads", type=count, default=CORES)
    add("--scale", type=positive, default=1, help="the fraction of the rows, of which at least 1,000 stay")
    add("--rounds", type=count, help="instead of each case's own")
    add("--repeats", type=count, default=3, help="the most runs of a library on a case")
    add("--enough", type=positive, default=0.25, help="repeat no case that has taken so many seconds")
    args = parser.parse_args()
    for pattern in args.patterns:
        if not any(fnmatch(name, pattern) for name in CASES):
            parser.error(f"no case is called {pattern}: choose from {', '.join(CASES)}")
    cases = {
        name: replace(case, rounds=args.rounds or case.rounds).but(device=args.device, nthread=args.threads)
        for name, case in CASES.items()
        if any(fnmatch(name, pattern) for pattern in args.patterns)
    }
    if faults := sweep(cases, args):
        sys.exit("\n".join(fault.text for fault in faults))


if __name__ == "__main__":
    main()
