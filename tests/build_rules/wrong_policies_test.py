"""A wrong policy gives a short error that names what it lacks. The arguments are the compiler."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).with_name("wrong_policies.cpp")
INCLUDE = Path(__file__).resolve().parents[2] / "include"
COMPILER = [*sys.argv[1:], "-std=c++20", f"-I{INCLUDE}"]


class WrongPolicies(unittest.TestCase):
    def test_each_gets_a_short_error(self):
        cases = re.findall(r"WRONG == (\d+) +// (.+)", SOURCE.read_text())
        self.assertEqual(len(cases), 12)
        with tempfile.TemporaryDirectory() as folder:
            header = Path(folder) / "all.hpp"  # compiled once, which takes most of the time
            header.write_text("#include <hedgerow/hedgerow.hpp>\n")
            subprocess.run([*COMPILER, "-x", "c++-header", header, "-o", f"{header}.gch"], check=True)
            command = [*COMPILER, "-include", header, "-fsyntax-only", SOURCE]
            subprocess.run([*command, "-DWRONG=0"], check=True)
            for number, pattern in cases:
                with self.subTest(pattern):
                    done = subprocess.run([*command, f"-DWRONG={number}"], capture_output=True, text=True, check=False)
                    self.assertNotEqual(done.returncode, 0)
                    self.assertRegex(done.stderr, rf"(?s)error: [^\n]*{pattern}\b")
                    self.assertLess(len(done.stderr.splitlines()), 30, done.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
