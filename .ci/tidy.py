"""Runs clang-tidy on every translation unit of a build folder, CUDA ones included, and on the other projects'.

Of a build with SYCL, it takes only what no other build has.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def cuda_flags(nvcc: Path, build: Path) -> list[str]:
    """clang cannot read nvcc's options, and includes a header that CUDA 13 no longer has."""
    shims = build / "tidy"
    shims.mkdir(exist_ok=True)
    (shims / "texture_fetch_functions.h").touch()
    toolkit = nvcc.resolve().parents[1]
    flags = ["-x", "cuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version", f"--cuda-path={toolkit}"]
    return [*flags, "-isystem", str(shims), "-isystem", str(toolkit / "include" / "cccl")]


@cache
def system_flags() -> list[str]:
    """The headers that g++ uses, and not those that came with clang-tidy."""
    library = Path(subprocess.check_output(["g++", "-print-libgcc-file-name"], text=True).strip())
    return [
        "--no-default-config",
        "--sysroot=/",
        f"--target={library.parts[-3]}",
        f"--gcc-install-dir={library.parent}",
    ]


def tidy(unit: dict[str, str], build: Path) -> bool:
    words = shlex.split(unit["command"])
    flags = ["-std=c++20", *system_flags(), *(word for word in words if word.startswith("-D"))]
    flags += [f"-I{ROOT / folder}" for folder in ("tests", "benchmarks", "examples/cli", "examples/c")]
    flags += ["-isystem", str(ROOT / "examples/c/include")]
    # The library takes most of the time, so only the units that stand for it lint it.
    flags += ["-I" if Path(unit["file"]).stem.startswith("library") else "-isystem", str(ROOT / "include")]
    for word in words:
        if any(
            library in word
            for library in (
                "openmpi/include",
                "nanobind/include",
                "include/python3",
                "/gmime",
                "/glib",
                "/pyarrow/",
                "sycl/include",
            )
        ):
            flags += ["-isystem", word.removeprefix("-isystem=").removeprefix("-I")]
    if unit["file"].endswith(".cu"):
        flags += cuda_flags(Path(next(word for word in words if word.endswith("nvcc"))), build)
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit["file"], "--", *flags]
    if "/composition/" in unit["file"] or "/tutorial/" in unit["file"]:
        command.insert(1, "--checks=-bugprone-exception-escape")  # an error ends an example with its message
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def without_repeats(units: dict[str, dict[str, str]], build: Path) -> dict[str, dict[str, str]]:
    """Most tests are compiled for both backends. They are linted as C++, and the rest of the CUDA ones in one unit."""
    twins = [
        name
        for name in units
        if name.startswith(str(build / "tests")) and name.endswith(".cu") and name[:-2] + "cpp" in units
    ]
    if not twins:
        return units
    rest = build / "tests" / "cuda_only.cu"
    rest.write_text(
        "".join(line for name in twins for line in Path(name).read_text().splitlines(True) if '.cu"' in line)
    )
    kept = {name: unit for name, unit in units.items() if name not in twins}
    return {str(rest): units[twins[0]] | {"file": str(rest)}} | kept


def absent_transports(commands: str) -> list[str]:
    return [name for name in ("mpi", "gloo", "nccl") if f"HEDGEROW_WITH_{name.upper()}" not in commands]


def mpi_flags(commands: str) -> list[str]:
    return [word for word in dict.fromkeys(shlex.split(commands)) if "openmpi/include" in word or "SKIP_MPICXX" in word]


def with_every_header(unit: dict[str, str], build: Path, others: str) -> dict[str, str]:
    """A unit that instantiates the library, with the rest of the headers whose dependencies are there."""
    source = Path(unit["file"])
    absent = absent_transports(others)
    kinds = (".hpp", ".cuh") if source.suffix == ".cu" else (".hpp",)
    headers = [
        header
        for header in sorted((ROOT / "include").rglob("*.*"))
        if header.suffix in kinds and not any(name in header.name for name in absent)
        if "#include <sycl/" not in header.read_text()
    ]
    whole = build / f"library{source.suffix}"
    whole.write_text("".join(f'#include "{file}"\n' for file in (source, *headers)))
    return {"file": str(whole), "command": shlex.join([*shlex.split(unit["command"]), *mpi_flags(others)])}


def other_projects(others: str) -> list[dict[str, str]]:
    """The composition examples and the Python binding have builds of their own, which need not have been made."""
    nanobind = subprocess.check_output([sys.executable, "-m", "nanobind", "--include_dir"], text=True).strip()
    flags = [f"-I{nanobind}", f"-I{sysconfig.get_path('include')}", *mpi_flags(others)]
    nvcc = [word for word in shlex.split(others) if word.endswith("nvcc")][:1]
    examples, binding = ROOT / "examples/composition", ROOT / "examples/python/binding"
    sources = [
        source
        for source in sorted([*examples.glob("*.cpp"), *binding.glob("*.cpp")])
        if not any(name in source.name for name in absent_transports(others))
    ]
    return [{"file": str(source), "command": shlex.join([*nvcc, *flags])} for source in sources]


def sycl_units(listed: list[dict[str, str]], build: Path) -> list[dict[str, str]]:
    """What only a SYCL compiler sees. clang reads SYCL's headers as C++."""
    booster = next(unit for unit in listed if unit["file"].endswith("booster_sycl.cpp"))
    headers = Path(shlex.split(booster["command"])[0]).parents[1] / "include"
    library = build / "library_sycl.cpp"
    library.write_text(f'#include "{booster["file"]}"\n')
    sources = [library, ROOT / "tests/backend/sycl_test.cpp", ROOT / "examples/composition/own_resources.cpp"]
    command = shlex.join([f"-isystem={headers}", "-DSYCL_LANGUAGE_VERSION=202012", "-DHEDGEROW_SYCL_BOOSTER"])
    return [{"file": str(source), "command": command} for source in sources]


def other_units(listed: list[dict[str, str]], build: Path) -> list[dict[str, str]]:
    commands = " ".join(unit["command"] for unit in listed)
    listed = [
        with_every_header(unit, build, commands) if Path(unit["file"]).stem.startswith("booster_") else unit
        for unit in listed
    ]
    units = {unit["file"]: unit for unit in listed}
    units |= {unit["file"]: unit for unit in other_projects(commands)}
    for fuzzer in map(str, ROOT.glob("tests/*/fuzz_*.cpp")):  # which are listed only when fuzzers are built
        units.setdefault(fuzzer, {"file": fuzzer, "command": "-DHEDGEROW_FUZZ_READER=read_npy"})
    return list(without_repeats(units, build).values())


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    listed = json.loads((build / "compile_commands.json").read_text())
    has_sycl = any("-fsycl" in unit["command"] for unit in listed)
    units = sycl_units(listed, build) if has_sycl else other_units(listed, build)
    chosen = [unit for unit in units if all(part in unit["file"] for part in sys.argv[2:])]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lambda unit: tidy(unit, build), chosen))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} translation units are clean")
    sys.exit(0 if clean and all(clean) else 1)


if __name__ == "__main__":
    main()
