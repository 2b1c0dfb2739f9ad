"""Checks that the manual's C++ is compiled, that its links lead somewhere, and that its tables are readable."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = [*ROOT.glob("examples/tutorial/*.cpp"), *ROOT.glob("examples/tutorial/*.cu")]
COMPILED = TUTORIAL + [
    source
    for pattern in (
        "examples/composition/*pp",
        "tests/compatibility/manual/*",
        "tests/compatibility/port/*",
        "examples/c/boosters/booster*",
    )
    for source in ROOT.glob(pattern)
]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
MOST_SENTENCES, MOST_LETTERS = 2, 160  # in a cell of a table


def squeezed(code: str) -> str:
    return "".join(code.split())


def anchors_in(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code_faults(page: Path, compiled: str) -> Iterator[str]:
    blocks = re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL)
    if page.name == "interface.md":  # which is made from the headers
        return
    if page.name == "tutorial.md":
        yield from (f"does not show {source.name} whole" for source in TUTORIAL if source.read_text() not in blocks)
    for paragraph in (paragraph for block in blocks for paragraph in block.split("\n\n")):
        if squeezed(paragraph) not in compiled:
            yield f"has code that nothing compiles: {paragraph.splitlines()[0]}"


def link_faults(page: Path) -> Iterator[str]:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            yield f"links to nothing at {path}#{anchor}"


def table_faults(page: Path) -> Iterator[str]:
    visible = re.sub(r"\]\([^)\s]*\)|[\[`]", "", page.read_text())
    for table in re.findall(r"(?:^\|.*\n)+", visible, re.MULTILINE):
        header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        if len(set(header)) < len(header):
            yield f"has two columns of one name among {header}"
        for cell in (cell for row in rows for cell in row):
            if len(cell) > MOST_LETTERS or len(re.findall(r"\. ", cell)) >= MOST_SENTENCES:
                yield f"has a paragraph in a cell: {cell}"


def main() -> None:
    compiled = squeezed("".join(source.read_text() for source in COMPILED))
    faults = [
        f"{page.name} {fault}"
        for page in PAGES
        for fault in (*code_faults(page, compiled), *link_faults(page), *table_faults(page))
    ]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
