"""What a library's process sends back."""

from __future__ import annotations

from dataclasses import dataclass

from stopwatch import Run

ABSENT = "not installed"


@dataclass(frozen=True)
class Answer:
    run: Run | None = None
    loss: float | None = None
    version: str = ""
    failure: str = ""  # a word or two, and perhaps a colon and the reason
