"""Gives each CUDA kernel's share of the memory bandwidth that a plain copy reaches, from Nsight Compute.

    python benchmarks/peers/bandwidth.py higgs --save higgs.csv
    python benchmarks/peers/bandwidth.py --load higgs.csv --bandwidth 3000    # needs no GPU

It profiles the command as it bins a workload and trains a few rounds. Bytes are those that cross to or from the card's
memory, so a kernel that works in the caches shows a low share.
"""

from __future__ import annotations

import csv
import re
import subprocess
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.hedgerow import training_command
from job import Job
from options import count, job_parser, make_jobs, positive, require_program
from stopwatch import timed
from tables.workloads import WORKLOADS
from views.markdown_table import Row, figure, print_table

TIME, READ, WRITTEN = "gpu__time_duration.sum", "dram__bytes_read.sum", "dram__bytes_write.sum"
PROFILER = ["ncu", "--metrics", f"{TIME},{READ},{WRITTEN}", "--clock-control", "none", "--cache-control", "none"]
PROFILER += ["--csv", "--page", "raw", "--print-units", "base"]
HEADER = ["Kernel", "Launches", "ms", "Share of time", "MB", "GB/s", "Share of bandwidth"]
COPY_BYTES = 1 << 30
Launch = tuple[float, float]  # nanoseconds and bytes, whose quotient is GB/s


def copy_bandwidth(ordinal: int) -> float:
    """In GB/s, counting the bytes read and those written."""
    cupy = import_module("cupy")
    with cupy.cuda.Device(ordinal) as device:
        source, target = (cupy.cuda.alloc(COPY_BYTES) for _ in range(2))

        def copy_ten_times() -> None:
            for _ in range(10):
                target.copy_from_device(source, COPY_BYTES)
            device.synchronize()

        return 20 * COPY_BYTES / min(timed(copy_ten_times)[1] for _ in range(5)) / 1e9


def profile(job: Job, log: Path, folder: Path) -> None:
    done = subprocess.run([*PROFILER, "--log-file", str(log), *training_command(job)], cwd=folder, check=False)
    if done.returncode != 0:
        errors = re.findall("==ERROR== (.*)", log.read_text()) if log.exists() else []
        raise ValueError(" ".join([f"ncu ended with status {done.returncode}.", *errors]))


def short_name(signature: str) -> str:
    """Without the result, parameters and namespaces. The template's arguments stay, since they name the functor."""
    name = re.sub(r"\((?:[^()]|\([^()]*\))*\)$", "", signature.removeprefix("void "))
    return re.sub(r"(\b[a-z_]\w*|<unnamed>)::|\((int|bool|unsigned int)\)", "", name)


def launches_by_kernel(log: Path) -> dict[str, list[Launch]]:
    """The log holds the profiler's messages, a header, a row of units, and a row for each launch."""
    kernels = defaultdict(list)
    for row in list(csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')))[1:]:
        time, read, written = (float(row[metric].replace(",", "")) for metric in (TIME, READ, WRITTEN))
        kernels[short_name(row["Kernel Name"])].append((time, read + written))
    if not kernels:
        raise ValueError("the profile holds no kernel")
    return kernels


def table_rows(kernels: dict[str, list[Launch]], bandwidth: float, top: int) -> list[Row]:
    def duration(launches: list[Launch]) -> float:
        return sum(time for time, _ in launches)

    everything = [launch for launches in kernels.values() for launch in launches]

    def row(name: str, launches: list[Launch]) -> Row:
        time, moved = duration(launches), sum(size for _, size in launches)
        cells = [name, str(len(launches)), figure(time / 1e6), f"{time / duration(everything):.1%}"]
        cells += [f"{moved / 1e6:,.0f}", f"{moved / time:,.0f}", f"{moved / time / bandwidth:.0%}"]
        return dict(zip(HEADER, cells, strict=True))

    longest = sorted(kernels, key=lambda name: -duration(kernels[name]))[:top]
    return [*(row(f"`{name}`", kernels[name]) for name in longest), row(f"All {len(kernels)} kernels", everything)]


def main() -> None:
    parser = job_parser(__doc__, "cuda")
    parser.add_argument("workload", nargs="?", choices=WORKLOADS, default="higgs", metavar="WORKLOAD")
    parser.add_argument("--rounds", type=int, default=2, help="0 only bins")
    parser.add_argument("--top", type=count, default=15, help="how many kernels to list")
    parser.add_argument("--bandwidth", type=positive, metavar="GB/S", help="instead of measuring it with CuPy")
    parser.add_argument("--save", type=Path, metavar="CSV", help="keep the profile")
    parser.add_argument("--load", type=Path, metavar="CSV", help="read a kept profile instead of taking one")
    args = parser.parse_args()
    if not args.load:
        require_program(parser, args.program)
    try:
        bandwidth = args.bandwidth or copy_bandwidth(int(args.device.partition(":")[2] or 0))
        print(f"A copy moves {bandwidth:,.0f} GB/s.\n", flush=True)
        with TemporaryDirectory() as name:
            folder = Path(name).resolve()
            log = (args.load or args.save or folder / "profile.csv").resolve()
            if not args.load:
                for job in make_jobs(args, [args.workload], folder).values():
                    profile(job, log, folder)
            print_table(HEADER, table_rows(launches_by_kernel(log), bandwidth, args.top))
    except ImportError:
        parser.error("measuring the bandwidth needs CuPy: install it, or give --bandwidth")
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"no profile: {error}\n")


if __name__ == "__main__":
    main()
