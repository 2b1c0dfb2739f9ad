"""g++ and nvcc must give each of the library's lambdas the same layout.

The order of implicit captures is the compiler's choice, but a lambda's name for the linker is the same. So in a program
with both .cpp and .cu files, one compiler's code may be called with the other's captures. `[&, this]` mends the known
difference.

    python captures_test.py CXX NVCC
"""

import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CXX, NVCC = sys.argv[1:3]
FLAGS = ["-std=c++20", f"-I{ROOT / 'include'}"]
SOURCE = ROOT / "examples/c/boosters/booster_cpu.cpp"  # it instantiates all of training and predicting


def captures_in(source, folder):
    """The names that each lambda captures, in order."""
    dump = folder / "functions"
    subprocess.run([CXX, *FLAGS, "-fsyntax-only", f"-fdump-tree-original={dump}", source], check=True)
    closures = re.findall(r"\{\.__\w+=.*?\}>", dump.read_text())
    return Counter(", ".join(re.findall(r"\.__(\w+)=", closure)) for closure in closures)


class Captures(unittest.TestCase):
    def test_are_in_the_same_order(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            host_code = folder / "host.ii"
            translate = [NVCC, *FLAGS, "-ccbin", CXX, "--expt-relaxed-constexpr", "-x", "cu", "--cuda"]
            subprocess.run([*translate, SOURCE, "-o", host_code], check=True)
            by_gcc, by_nvcc = captures_in(SOURCE, folder), captures_in(host_code, folder)
        self.assertGreater(len(by_gcc), 100, "the lambdas were not found")
        self.assertEqual(sorted(by_gcc - by_nvcc), [], f"nvcc has {sorted(by_nvcc - by_gcc)}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
