"""Prints saved results as Markdown tables, and draws them.

    python benchmarks/peers/report.py first.json second.json --chart speed.svg

Where files repeat a library on a workload, the last one counts. A star marks a peer that did not run beside the
hedgerow that it is compared with.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

from adapters import OURS, YARDSTICK
from resident import PEAK
from results import Race, load, merge
from stopwatch import BIN, FROM_HOST, TRAIN
from tables.workloads import GROUPS, WORKLOADS
from views.markdown_table import Row, figure, print_table

STAGES = {"Train": TRAIN, "Bin": BIN, "From host": FROM_HOST}
DETAILS = ["Workload", "Library", "Runs", "Train, s", "Range", "Train / ours", "Test loss", "Loss / XGBoost's"]
DETAILS += ["Bin, s", "Bin / ours", "From host, s", "From host / ours", "Peak, MB", "Notes"]
MEMORY = {"Peak device memory, MB": "peak_device_bytes", "Histograms, MB": "peak_histogram_bytes"}


def title(race: Race) -> str:
    """The workload, and any parameters that were set on top of it."""
    usual = WORKLOADS[race.workload].params if race.workload in WORKLOADS else race.params
    changes = [f"{name}={value}" for name, value in race.params.items() if usual.get(name) != value]
    return ", ".join([race.workload, f"{race.rows:,} x {race.features:,}", *changes])


def summary_row(race: Race) -> Row:
    row, stage = {"Workload": title(race)}, TRAIN if race.rounds else BIN
    for name, entry in race.entries.items():
        seconds = entry.seconds(stage)
        row[name] = figure(seconds) if seconds else entry.failure.partition(":")[0] or "only from the host"
        if name != OURS and (ratio := race.ratio(stage, name)):
            row[name] += f" ({figure(ratio)}x){'*' * entry.earlier}"
    return row


def detail_row(race: Race, name: str) -> Row:
    entry = race.entries[name]
    row = {"Workload": race.workload, "Library": f"{name} {entry.version}".strip() + "*" * entry.earlier}
    if not entry.runs:
        return row | {"Notes": entry.failure}
    row["Runs"] = str(len(entry.runs))
    for heading, stage in STAGES.items():
        if seconds := entry.seconds(stage):
            row[f"{heading}, s"] = figure(seconds)
        if ratio := race.ratio(stage, name):
            row[f"{heading} / ours"] = f"{ratio:.2f}"
    if race.rounds and len(times := sorted(run.seconds[TRAIN] for run in entry.runs)) > 1:
        row["Range"] = f"{figure(times[0])} to {figure(times[-1])}"
    if entry.loss is not None:
        row["Test loss"] = f"{entry.loss:.5f}"
        if (yardstick := race.entries.get(YARDSTICK)) and yardstick.loss:
            row["Loss / XGBoost's"] = f"{entry.loss / yardstick.loss:.4f}"
    if peak := entry.runs[0].memory.get(PEAK):
        row["Peak, MB"] = f"{peak / 1e6:,.0f}"
    if notes := entry.runs[0].notes:
        row["Notes"] = "; ".join(notes)
    return row


def memory_row(race: Race) -> Row:
    peaks = next((run.memory for run in race.entries[OURS].runs), {})
    row = {heading: f"{peaks[key] / 1e6:,.0f}" for heading, key in MEMORY.items() if key in peaks}
    return row and row | {"Workload": title(race)}


def print_report(races: list[Race]) -> None:
    sections: dict[str, list[Race]] = defaultdict(list)
    for race in races:
        work = f"train {race.rounds} rounds" if race.rounds else "bin"
        sections[f"{race.hardware}, {race.threads} threads: seconds to {work}, and over ours"].append(race)
    for heading, section in sections.items():
        print(f"\n### {heading}")
        libraries = dict.fromkeys(name for race in section for name in race.entries)
        for header, rows in [
            (["Workload", *libraries], [*map(summary_row, section)]),
            (DETAILS, [detail_row(race, name) for race in section for name in race.entries]),
            (["Workload", *MEMORY], [*filter(None, map(memory_row, section))]),
        ]:
            if rows:
                print()
                print_table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", help="written by --save, oldest first")
    parser.add_argument("--only", nargs="+", choices=[*WORKLOADS, *GROUPS], default=["all"], metavar="WORKLOAD")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="training speed over XGBoost's, by workload")
    parser.add_argument("--scaling", type=Path, metavar="SVG", help="training speed by threads, for each workload")
    args = parser.parse_args()
    wanted = {name for word in args.only for name in GROUPS.get(word, [word])}
    try:
        races = merge([race for path in args.files for race in load(path) if race.workload in wanted])
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read the results, which must come from --save: {error}")
    print_report(races)
    if not args.chart and not args.scaling:
        return
    from views import chart  # which alone needs matplotlib

    for path, draw in ((args.chart, chart.speed_chart), (args.scaling, chart.scaling_chart)):
        try:
            if path:
                chart.save(draw(races), path)
        except (OSError, ValueError) as error:
            parser.error(f"cannot draw {path}: {error}")


if __name__ == "__main__":
    main()
