"""Training speeds as SVG, with no background and in colours that read on light and dark pages."""

from __future__ import annotations

from html import escape
from itertools import count

from adapters import OURS, YARDSTICK
from results import Race
from stopwatch import TRAIN

WIDTH, GREY = 720, "#7d8590"
MARKS = {  # a colour, and a shape for those who cannot tell the colours apart
    OURS: ("#2e9e5b", "m-5-5h10v10h-10z"),
    YARDSTICK: (GREY, "m-1-7h2v14h-2z"),
    "lightgbm": ("#3b8eea", "m0-5 5 9h-10z"),
    "lightgbm-quantised": ("#1fa6b8", "m0 5 5-9h-10z"),
    "catboost": ("#c9930a", "m0-6 5 6-5 6-5-6z"),
    "falcata": ("#5f7cf0", "m5 0-9 5v-10z"),
    "bonsai-gbt": ("#e5603f", "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z"),
    "hessboost": ("#b568d9", "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z"),
}


def _text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def _mark(x: float, y: float, library: str) -> str:
    colour, shape = MARKS[library]
    return f'<path d="M{x:.1f} {y:.1f}{shape}" fill="{colour}"/>'


def _ticks(most: float) -> range:
    step = next(size * 10**power for power in count() for size in (1, 2, 5) if size * 10**power * 8 >= most)
    return range(0, int(most // step + 2) * step, step)


def _page(heading: str, libraries: set[str], height: float, parts: list[str]) -> str:
    legend, x = [], 8.0
    for library in MARKS:
        if library in libraries:
            legend += [_mark(x, 38, library), _text(x + 10, 38, library)]
            x += 26 + 6.3 * len(library)
    size = f'width="{WIDTH}" height="{height:g}" viewBox="0 0 {WIDTH} {height:g}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="{GREY}">'
    head = [
        start,
        f"<title>{escape(heading)}</title>",
        _text(2, 12, heading, style=' font-size="14" font-weight="bold"'),
    ]
    return "\n".join([*head, *legend, *parts, "</svg>\n"])


def _require_one_device(races: list[Race]) -> None:
    if len(devices := {race.hardware for race in races}) > 1:
        raise ValueError(f"the results are from several devices: {', '.join(sorted(devices))}")


def _speeds(race: Race) -> dict[str, float]:
    return {name: speed for name in MARKS if (speed := race.ratio(TRAIN, YARDSTICK, name))}


def speed_chart(races: list[Race]) -> str:
    """For each workload, a bar for hedgerow and a mark for each peer."""
    rows = [(race.workload, speeds) for race in races if OURS in (speeds := _speeds(race))]
    if not rows:
        raise ValueError("hedgerow and XGBoost trained no workload in common")
    _require_one_device(races)
    ticks = _ticks(max(max(speeds.values()) for _, speeds in rows))
    left, top, pitch = 130, 58, 30
    unit, bottom = (WIDTH - left - 50) / ticks[-1], top + pitch * len(rows)
    parts = []
    for tick in ticks:
        x = left + tick * unit
        parts.append(f'<path d="M{x:.1f} {top}V{bottom}" stroke="{GREY}" stroke-opacity="0.25"/>')
        parts.append(_text(x, bottom + 12, f"{tick}x", "middle"))
    for place, (workload, speeds) in enumerate(rows):
        y, ours, colour = top + pitch * (place + 0.5), speeds[OURS], MARKS[OURS][0]
        parts.append(_text(left - 10, y, workload, "end"))
        parts.append(f'<rect x="{left}" y="{y - 11:.1f}" width="{ours * unit:.1f}" height="10" fill="{colour}"/>')
        parts.append(_text(left + ours * unit + 5, y - 6, f"{ours:.1f}x", style=f' fill="{colour}" font-weight="bold"'))
        parts += [_mark(left + speed * unit, y + 7, name) for name, speed in speeds.items() if name != OURS]
    heading = f"Training speed over XGBoost's, on {races[0].hardware}"
    return _page(heading, {name for _, speeds in rows for name in speeds}, bottom + 26, parts)


def _scaling_panel(races: list[Race], left: float, width: float, top: float, bottom: float) -> list[str]:
    rates = {
        name: {race.threads: race.rounds / time for race in races if (time := race.seconds(TRAIN, name))}
        for name in MARKS
    }
    ticks = _ticks(max(rate for line in rates.values() for rate in line.values()))
    across, up = width / max(race.threads for race in races), (bottom - top) / ticks[-1]
    parts = [_text(left, top - 14, races[0].workload, style=' font-weight="bold"')]
    for tick in ticks:
        parts.append(f'<path d="M{left} {bottom - tick * up:.1f}h{width:.1f}" stroke="{GREY}" stroke-opacity="0.25"/>')
        parts.append(_text(left - 6, bottom - tick * up, str(tick), "end"))
    parts += [_text(left + race.threads * across, bottom + 14, str(race.threads), "middle") for race in races]
    for name, line in rates.items():
        if points := [(left + threads * across, bottom - rate * up) for threads, rate in sorted(line.items())]:
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            parts.append(f'<polyline points="{path}" fill="none" stroke="{MARKS[name][0]}" stroke-width="1.5"/>')
            parts += [_mark(x, y, name) for x, y in points]
    return parts


def scaling_chart(races: list[Race]) -> str:
    """For each workload, a line for each library."""
    races = [race for race in races if race.device == "cpu" and race.seconds(TRAIN)]
    if not races:
        raise ValueError("hedgerow trained no workload on a CPU")
    _require_one_device(races)
    workloads = dict.fromkeys(race.workload for race in races)
    pitch, top, bottom = WIDTH // len(workloads), 80, 300
    parts = []
    for place, workload in enumerate(workloads):
        own = [race for race in races if race.workload == workload]
        parts += _scaling_panel(own, place * pitch + 34, pitch - 54, top, bottom)
    libraries = {name for race in races for name in MARKS if race.seconds(TRAIN, name)}
    return _page(f"Rounds a second by threads, on {races[0].hardware}", libraries, bottom + 28, parts)
