"""Checks that the manual's C++ comes from code that is compiled, and that its links lead somewhere."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILED = [*ROOT.glob("examples/composition/*pp"), *ROOT.glob("tests/compatibility/manual/*")]


def squeezed(code: str) -> str:
    return "".join(code.split())


def anchors_in(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_of(page: Path, compiled: str) -> Iterator[str]:
    text = page.read_text()
    for block in re.findall(r"```cpp\n(.*?)```", text, re.DOTALL):
        for paragraph in block.split("\n\n"):
            if squeezed(paragraph) not in compiled:
                yield f"{page.name} has code that nothing compiles: {paragraph.splitlines()[0]}"
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", text)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield f"{page.name} links to nothing at {path}#{anchor}"


def main() -> None:
    compiled = squeezed("".join(source.read_text() for source in COMPILED))
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    sys.exit("\n".join(fault for page in pages for fault in faults_of(page, compiled)) or None)


if __name__ == "__main__":
    main()
