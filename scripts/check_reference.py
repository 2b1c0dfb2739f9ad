"""Checks that tests/compatibility uses every name in the reference, which `make reference` must have written.

Clang says which declaration each use is of. It is enough that a word is spelled in the programs where clang cannot see
its use: a macro, what only CUDA or MPI has, and a function that the library calls through a concept.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from clang import cindex
from reference_filter import BY_FOLDER
from tidy import system_flags

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = [*sorted(ROOT.glob("tests/compatibility/*.[ch][pu]*")), *sorted(ROOT.glob("src/*.c*"))]


def is_unseen(item: ElementTree.Element) -> bool:
    place = item.find("location")
    header = Path("" if place is None else place.get("file", ""))
    spelled = f" {item.findtext('name')}()"
    asked_for = item.get("kind") == "function" and any(
        re.search(rule, spelled) for rule in BY_FOLDER.get(header.parent.name, ())
    )
    return asked_for or item.get("kind") == "define" or header.suffix == ".cuh" or header.stem == "mpi"


def public_names() -> Iterator[tuple[str, bool]]:
    """Each name, and whether clang cannot see its use."""
    for page in (ROOT / "build/reference/xml").glob("*.xml"):
        for scope in ElementTree.parse(page).iter("compounddef"):
            owner = scope.findtext("compoundname", "").partition("<")[0]
            ours = scope.get("kind") == "file" or owner.partition("::")[0] == "hedgerow"
            if not ours or scope.get("prot", "public") != "public" or "detail" in owner:
                continue
            if scope.get("kind") not in ("file", "namespace"):
                yield owner, is_unseen(scope)
            for member in scope.iter("memberdef"):
                name = f"{owner}::{member.findtext('name')}"
                if member.get("prot") != "public" or member.get("kind") == "friend":
                    continue
                if not re.search(r"::(operator\b|~)|\b(\w+)::\2$", name):  # a constructor goes with its class
                    yield name, is_unseen(member)
                yield from ((f"{name}::{value.findtext('name')}", False) for value in member.iter("enumvalue"))


def names_of(declaration: cindex.Cursor) -> Iterator[str]:
    """Its qualified name, and those of what it is within."""
    words: list[str] = []
    while declaration is not None and declaration.kind != cindex.CursorKind.TRANSLATION_UNIT:
        words.insert(0, declaration.spelling.partition("<")[0])
        declaration = declaration.semantic_parent
    return ("::".join(word for word in words[:end] if word != "v1") for end in range(1, len(words) + 1))


def used_names(linters: Path) -> set[str]:
    cindex.Config.set_library_file(str(next(linters.glob("lib/libclang.so*"))))
    builtin = subprocess.check_output([linters / "bin/clang++", "-print-resource-dir"], text=True).strip()
    flags = ["-std=c++20", f"-I{ROOT / 'include'}", f"-resource-dir={builtin}", *system_flags()]
    text = "".join(f'#include "{source}"\n' for source in PROGRAMS if source.name.endswith("_test.cpp"))
    unit = cindex.Index.create().parse("all.cpp", flags, [("all.cpp", text)])
    if errors := [str(found) for found in unit.diagnostics if found.severity >= cindex.Diagnostic.Error]:
        sys.exit("\n".join(errors))
    ours = (top for top in unit.cursor.get_children() if "/compatibility/" in str(top.location.file))
    uses = (cursor.referenced for top in ours for cursor in top.walk_preorder())
    return {name for declaration in uses if declaration is not None for name in names_of(declaration)}


def main() -> None:
    words = set(re.findall(r"\w+", re.sub(r"//.*", "", "".join(source.read_text() for source in PROGRAMS))))
    used, names = used_names(Path(sys.argv[1])), dict(public_names())
    unused = sorted(
        name
        for name, unseen in names.items()
        if name not in used and not (unseen and name.rpartition("::")[2] in words)
    )
    print(f"{len(names) - len(unused)} of {len(names)} public names are in tests/compatibility", *unused, sep="\n")
    sys.exit(1 if unused or not names else 0)


if __name__ == "__main__":
    main()
