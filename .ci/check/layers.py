"""Checks the headers for what no compiler reports.

A folder includes only the folders before it, and no .hpp file includes a .cuh file. A designated initialiser names its
type: in a template, nvcc 13.0 silently drops the designators of `x = {.b = 1}`, and nvcc 12.2 refuses `f({.b = 1})`.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2] / "include" / "hedgerow"
LAYERS = [
    "dialect",
    "core",
    "backend",
    "collective",
    "data",
    "model",
    "tree",
    "metric",
    "objective",
    "train",
    "io",
    "testing",
]


def layer_of(path: Path) -> int:
    """The umbrella headers, which are in no folder, come last."""
    return LAYERS.index(path.parts[0]) if len(path.parts) > 1 else len(LAYERS)


def faults_of(header: Path) -> Iterator[str]:
    text = re.sub(r"//.*", "", (ROOT / header).read_text())
    for included in map(Path, re.findall(r"#include <hedgerow/(.+)>", text)):
        if layer_of(included) > layer_of(header) or (header.suffix, included.suffix) == (".hpp", ".cuh"):
            yield f"{header} must not include {included}"
    for found in re.findall(r"(?<![\w>])\{\s*\.[a-z]\w*", text):
        yield f"{header} must name the type before {found}"


def main() -> None:
    headers = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*") if path.is_file())
    sys.exit("\n".join(fault for header in headers for fault in faults_of(header)) or None)


if __name__ == "__main__":
    main()
