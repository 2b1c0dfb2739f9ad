"""Figures as a table."""

from __future__ import annotations

Row = dict[str, str]  # by heading


def print_table(header: list[str], rows: list[Row]) -> None:
    """As Markdown, without the columns that no row fills."""
    headings = [heading for heading in header if any(heading in row for row in rows)] or header
    lines = [[row.get(heading, "") for heading in headings] for row in rows]
    widths = [max(map(len, column)) for column in zip(headings, *lines, strict=True)]
    for line in [headings, ["-" * width for width in widths], *lines]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |")
