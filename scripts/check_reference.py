"""Checks that tests/compatibility uses every name in the reference, which `make reference` must have written."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]


def public_names() -> Iterator[str]:
    for page in (ROOT / "build/reference/xml").glob("*.xml"):
        for scope in ElementTree.parse(page).iter("compounddef"):
            owner = scope.findtext("compoundname", "")
            ours = scope.get("kind") == "file" or owner.partition("::")[0] == "hedgerow"
            if not ours or scope.get("prot", "public") != "public" or "detail" in owner:
                continue
            if scope.get("kind") != "file":
                yield owner.partition("<")[0]
            for member in scope.iter("memberdef"):
                if member.get("prot") == "public" and member.get("kind") != "friend":
                    yield from (f"{owner}::{item.findtext('name')}" for item in (member, *member.iter("enumvalue")))


def main() -> None:
    sources = [*ROOT.glob("tests/compatibility/*.[ch][pu]*"), *ROOT.glob("src/*.c*")]
    used = set(re.findall(r"\w+", re.sub(r"//.*", "", "".join(source.read_text() for source in sources))))
    names = {name for name in public_names() if not re.search(r"::(operator\b|~)", name)}
    unused = sorted(name for name in names if name.rpartition("::")[2] not in used)
    print(f"{len(names) - len(unused)} of {len(names)} public names are in tests/compatibility", *unused, sep="\n")
    sys.exit(1 if unused or not names else 0)


if __name__ == "__main__":
    main()
