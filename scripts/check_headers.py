"""Checks that every header compiles alone, and that two objects which include them all link together."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[1] / "include"
NVCC = os.environ.get("CUDACXX") or shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")


def succeeds(command: list[str]) -> bool:
    return subprocess.run(command, check=False).returncode == 0


def source_of(folder: Path, name: str, headers: list[Path]) -> str:
    (folder / name).write_text("".join(f"#include <{header.relative_to(INCLUDE)}>\n" for header in headers))
    return str(folder / name)


def standard_headers(folder: Path, compiler: list[str], headers: list[Path]) -> list[str]:
    """Compiled once, since they would take most of the time."""
    names = {name for header in headers for name in re.findall(r"#include <\w+>", header.read_text())}
    (folder / "standard.hpp").write_text("\n".join(sorted(names)))
    subprocess.run([*compiler, "-x", "c++-header", folder / "standard.hpp"], check=True)
    return ["-include", str(folder / "standard.hpp")]


def check(folder: Path) -> bool:
    mpi = shlex.split(subprocess.check_output(["mpicxx", "--showme:compile"], text=True))
    flags = ["-std=c++20", f"-I{INCLUDE}", "-DOMPI_SKIP_MPICXX", *(word for word in mpi if word.startswith("-I"))]
    host, device = sorted(INCLUDE.rglob("*.hpp")), sorted(INCLUDE.rglob("*.cuh")) if NVCC else []
    compilers = {".cpp": ["g++", *flags], ".cu": [str(NVCC), *flags, "--expt-relaxed-constexpr"]}
    alone = {
        ".cpp": [*compilers[".cpp"], *standard_headers(folder, compilers[".cpp"], host), "-fsyntax-only"],
        ".cu": [*compilers[".cu"], "-ptx", "-o", os.devnull],
    }
    groups = {kind: headers for kind, headers in {".cu": device, ".cpp": host}.items() if headers}
    objects = [str(folder / f"all{kind}.o") for kind in groups]
    jobs = [
        [*compilers[kind], "-c", source_of(folder, f"all{kind}", host + headers), "-o", output]
        for (kind, headers), output in zip(groups.items(), objects, strict=True)
    ]
    for kind, headers in groups.items():
        jobs += [[*alone[kind], source_of(folder, f"{at}{kind}", [header])] for at, header in enumerate(headers)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compiled = all(list(pool.map(succeeds, jobs)))
    print(f"{len(host) + len(device)} headers were compiled alone")
    return compiled and succeeds(["ld", "--relocatable", *objects, *objects, "-o", str(folder / "twice.o")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(0 if check(Path(name)) else 1)
