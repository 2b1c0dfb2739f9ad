"""Training speeds as SVG, with no background and in colours that read on light and dark pages."""

from __future__ import annotations

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from adapters import OURS, YARDSTICK
from results import Race
from stopwatch import TRAIN

GREY = "#7d8590"
MARKS = {  # a colour, and a shape for those who cannot tell the colours apart
    OURS: ("#2e9e5b", "s"),
    YARDSTICK: (GREY, "|"),
    "lightgbm": ("#3b8eea", "^"),
    "lightgbm-quantised": ("#1fa6b8", "v"),
    "catboost": ("#c9930a", "D"),
    "falcata": ("#5f7cf0", ">"),
    "bonsai-gbt": ("#e5603f", "o"),
    "hessboost": ("#b568d9", "P"),
}

for name in ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "grid.color"):
    mpl.rcParams[name] = GREY
mpl.rc("axes.spines", top=False, right=False)
mpl.rc("grid", alpha=0.25)
mpl.rc("svg", fonttype="none", hashsalt="hedgerow")  # text stays text, and equal results give equal files
mpl.rc("text", parse_math=False)


def _hardware(races: list[Race]) -> str:
    if len(devices := {race.hardware for race in races}) > 1:
        raise ValueError(f"the results are from several devices: {', '.join(sorted(devices))}")
    return races[0].hardware


def _finish(figure: Figure, heading: str) -> Figure:
    figure.suptitle(heading, x=0.01, ha="left", weight="bold")
    entries = {name: mark for axes in figure.axes for mark, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    names = [name for name in MARKS if name in entries]
    figure.legend([entries[name] for name in names], names, loc="outside lower center", ncols=4, frameon=False)
    return figure


def speed_chart(races: list[Race]) -> Figure:
    """For each workload, a bar for hedgerow and a mark for each peer."""
    compared = [race for race in races if race.ratio(TRAIN, YARDSTICK, OURS)]
    if not compared:
        raise ValueError("hedgerow and XGBoost trained no workload in common")
    figure = Figure((7.5, 1.2 + 0.33 * len(compared)), layout="constrained")
    axes = figure.subplots()
    for name, (colour, shape) in MARKS.items():
        speeds = {row: speed for row, race in enumerate(compared) if (speed := race.ratio(TRAIN, YARDSTICK, name))}
        rows, values = list(speeds), list(speeds.values())
        if name == OURS:
            bars = axes.barh(rows, values, 0.4, color=colour, label=name)
            axes.bar_label(bars, fmt="{:.1f}x", padding=4, color=colour, weight="bold")
        elif speeds:
            axes.plot(values, [row + 0.4 for row in rows], shape, color=colour, label=name, markeredgewidth=1.5)
    axes.set_yticks(range(len(compared)), [race.workload for race in compared])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.08)
    axes.grid(axis="x")
    return _finish(figure, f"Training speed over XGBoost's, on {_hardware(races)}")


def scaling_chart(races: list[Race]) -> Figure:
    """For each workload, a line for each library."""
    races = sorted((race for race in races if race.device == "cpu" and race.seconds(TRAIN)), key=lambda r: r.threads)
    if not races:
        raise ValueError("hedgerow trained no workload on a CPU")
    workloads = dict.fromkeys(race.workload for race in races)
    figure = Figure((7.5, 3.6), layout="constrained")
    for place, workload in enumerate(workloads, 1):
        own = [race for race in races if race.workload == workload]
        axes = figure.add_subplot(1, len(workloads), place, title=workload, xticks=[race.threads for race in own])
        for name, (colour, shape) in MARKS.items():
            if rates := {race.threads: race.rounds / time for race in own if (time := race.seconds(TRAIN, name))}:
                axes.plot(
                    list(rates), list(rates.values()), marker=shape, color=colour, label=name, gid=f"{workload}-{name}"
                )
        axes.set_ylim(bottom=0)
        axes.grid(axis="y")
    return _finish(figure, f"Rounds a second by threads, on {_hardware(races)}")


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
