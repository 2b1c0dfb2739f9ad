"""Checks that every header compiles alone, and that two objects which include them all link together."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[2] / "include"
NVCC = os.environ.get("CUDACXX") or shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")


def succeeds(command: list[str]) -> bool:
    return subprocess.run(command, check=False).returncode == 0


def source_of(folder: Path, name: str, headers: list[Path]) -> str:
    (folder / name).write_text("".join(f"#include <{header.relative_to(INCLUDE)}>\n" for header in headers))
    return str(folder / name)


@cache
def included_by(header: Path) -> frozenset[Path]:
    direct = {INCLUDE / name for name in re.findall(r"^#include <(hedgerow/.+)>", header.read_text(), re.MULTILINE)}
    return frozenset(direct.union(*map(included_by, direct)))


def needs_sycl(header: Path) -> bool:
    """.ci/check/sycl compiles those."""
    return "#include <sycl/" in header.read_text()


def chains_of(headers: list[Path]) -> Iterator[list[Path]]:
    """A header is as good as alone after those that it would include anyway, so one file can check several."""
    left = sorted(headers, key=lambda header: -len(included_by(header)))
    while left:
        chain = [left[0]]
        for header in left:
            if header in included_by(chain[0]):
                chain.insert(0, header)
        left = [header for header in left if header not in chain]
        yield chain


def check(folder: Path) -> bool:
    mpi = shlex.split(subprocess.check_output(["mpicxx", "--showme:compile"], text=True))
    flags = ["-std=c++20", f"-I{INCLUDE}", "-DOMPI_SKIP_MPICXX", *(word for word in mpi if word.startswith("-I"))]
    host = [header for header in sorted(INCLUDE.rglob("*.hpp")) if not needs_sycl(header)]
    device = sorted(INCLUDE.rglob("*.cuh")) if NVCC else []
    compilers = {".cpp": ["g++", *flags], ".cu": [str(NVCC), *flags, "--expt-relaxed-constexpr"]}
    alone = {".cpp": [*compilers[".cpp"], "-fsyntax-only"], ".cu": [*compilers[".cu"], "--cuda", "-o", os.devnull]}
    groups = {kind: headers for kind, headers in {".cu": device, ".cpp": host}.items() if headers}
    objects = [str(folder / f"all{kind}.o") for kind in groups]
    jobs = [
        [*compilers[kind], "-c", source_of(folder, f"all{kind}", host + headers), "-o", output]
        for (kind, headers), output in zip(groups.items(), objects, strict=True)
    ]
    for kind, headers in groups.items():
        jobs += [[*alone[kind], source_of(folder, f"{at}{kind}", chain)] for at, chain in enumerate(chains_of(headers))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = all(list(pool.map(succeeds, jobs)))
    print(f"{len(host) + len(device)} headers were compiled alone")
    return compiled and succeeds(["ld", "--relocatable", *objects, *objects, "-o", str(folder / "twice.o")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(0 if check(Path(name)) else 1)
