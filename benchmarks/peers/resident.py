"""How much host memory a run takes at its peak, as Linux counts it."""

from __future__ import annotations

import ctypes
import re
from contextlib import suppress
from pathlib import Path

PEAK = "peak_resident_bytes"  # as in the command's report


def peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def restart_peak() -> int | None:
    """Gives back what earlier runs freed, and returns what is left; or None if the kernel cannot forget the peak."""
    with suppress(OSError, AttributeError, IndexError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        return peak_bytes()
    return None
