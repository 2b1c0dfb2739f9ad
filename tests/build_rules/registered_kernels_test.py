"""Every kernel that a CUDA object's host code has must be one that nvcc compiled and registered.

The host compiler may instantiate a template that nvcc did not. A kernel that it launches then builds and links, and
fails only on a GPU, perhaps in another file that shares the launching function.

    python registered_kernels_test.py NM BUILD_FOLDER
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

NM, BUILD = sys.argv[1], Path(sys.argv[2])


def kernels_of(path):
    """By the names that they are registered under, which lack the L of a static function."""
    symbols = subprocess.run([NM, path], capture_output=True, text=True, check=True).stdout
    found = re.findall(r" (_ZN8hedgerow2v16detail)L(\d+[a-z][a-z_]*_kernel\w+)$", symbols, re.MULTILINE)
    return {namespace + rest for namespace, rest in found}


class Kernels(unittest.TestCase):
    def test_all_are_registered(self):
        kernels = {path: kernels_of(path) for path in BUILD.rglob("*.cu.o")}
        self.assertTrue(any(kernels.values()), "no kernel was found")
        for path, names in kernels.items():
            content = path.read_bytes()
            with self.subTest(path):
                self.assertEqual([name for name in sorted(names) if name.encode() + b"\0" not in content], [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
