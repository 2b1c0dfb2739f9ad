"""Figures as a table."""

from __future__ import annotations

from math import floor, log10

Row = dict[str, str]  # by heading


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:.{max(0, 2 - floor(log10(value or 100)))}f}"


def print_table(header: list[str], rows: list[Row]) -> None:
    """As Markdown, without the columns that no row fills."""
    headings = [heading for heading in header if any(heading in row for row in rows)] or header
    lines = [[row.get(heading, "").replace("|", "/") for heading in headings] for row in rows]
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    for line in [headings, ["-" * width for width in widths], *lines]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |")
