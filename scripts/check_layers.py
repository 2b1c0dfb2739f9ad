"""Checks that a folder of headers includes only the folders before it, and that no .hpp file includes a .cuh file."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1] / "include" / "hedgerow"
LAYERS = ["core", "backend", "collective", "data", "model", "tree", "objective", "metric", "train", "io"]


def layer_of(path: Path) -> int:
    """The umbrella headers, which are in no folder, come last."""
    return LAYERS.index(path.parts[0]) if len(path.parts) > 1 else len(LAYERS)


def main() -> None:
    faults = [
        f"{header} must not include {included}"
        for header in sorted(path.relative_to(ROOT) for path in ROOT.rglob("*") if path.is_file())
        for included in map(Path, re.findall(r"(?m)^#include <hedgerow/(.+)>", (ROOT / header).read_text()))
        if layer_of(included) > layer_of(header) or (header.suffix, included.suffix) == (".hpp", ".cuh")
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
