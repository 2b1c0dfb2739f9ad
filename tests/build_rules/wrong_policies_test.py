"""A wrong policy gives a short error that names what it lacks. CXX and CUDACXX name the compilers."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).with_name("wrong_policies.cpp")
INCLUDE = Path(__file__).resolve().parents[2] / "include"
FLAGS = ["-std=c++20", f"-I{INCLUDE}"]
CASES = re.findall(r"WRONG == (\d+) +// (.+)", SOURCE.read_text())


def errors_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0, f"it compiled: {command}"
    return done.stderr


class WrongPolicies(unittest.TestCase):
    def setUp(self):
        self.assertEqual(len(CASES), 22)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_the_host_compiler(self):
        compiler = [os.environ["CXX"], *FLAGS]
        header = self.folder / "all.hpp"  # compiled once, which takes most of the time
        header.write_text("#include <hedgerow/hedgerow.hpp>\n")
        subprocess.run([*compiler, "-x", "c++-header", header, "-o", f"{header}.gch"], check=True)
        command = [*compiler, "-include", header, "-fsyntax-only", SOURCE]
        subprocess.run([*command, "-DWRONG=0"], check=True)
        for number, pattern in CASES:
            with self.subTest(pattern):
                errors = errors_of(*command, f"-DWRONG={number}")
                self.assertRegex(errors, rf"(?s)error: [^\n]*{pattern}\b")
                self.assertLess(len(errors.splitlines()), 30, errors)

    @unittest.skipUnless(os.environ.get("CUDACXX"), "CUDACXX does not name nvcc")
    def test_nvcc(self):
        """It has no precompiled headers, so it gets all the cases at once, each in a block of its own."""
        blocks = {"#if": "{", "#elif": "}{", "#endif": "}"}
        source = self.folder / "all.cu"
        source.write_text(re.sub(r"(?m)^(#if|#elif|#endif).*", lambda line: blocks[line[1]], SOURCE.read_text()))
        nvcc = [os.environ["CUDACXX"], *FLAGS, "--expt-relaxed-constexpr"]
        errors = errors_of(*nvcc, "-cuda", source, "-o", self.folder / "all.ii").split(": error: ")[1:]
        self.assertEqual(len(errors), len(CASES), errors)
        for _, pattern in CASES:
            with self.subTest(pattern):
                found = [error for error in errors if re.search(rf"(?s){pattern}\b", error)]
                self.assertEqual(len(found), sum(other == pattern for _, other in CASES))
                self.assertLess(max(len(error.splitlines()) for error in found), 30, found)

    @unittest.skipUnless(os.environ.get("CUDACXX"), "CUDACXX does not name nvcc")
    def test_policies_for_the_host_alone_are_refused_with_system_headers_and_no_flags(self):
        source = SOURCE.with_name("host_only_policies.cu")
        nvcc = [os.environ["CUDACXX"], "-std=c++20", "-isystem", INCLUDE, "--expt-relaxed-constexpr"]
        errors = errors_of(*nvcc, "-ptx", source, "-o", self.folder / "policies.ptx")
        for policy in (
            "HostLoss::gradient",
            "HostStatistic::operator",
            "HostGain::leaf_value",
            "HostFunctor::operator",
        ):
            self.assertRegex(errors, rf"error[^\n]*{policy}")


if __name__ == "__main__":
    unittest.main()
