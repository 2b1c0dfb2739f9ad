"""benchmarks/figures, in a folder of its own where stand-ins play the programs that it times."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "benchmarks/figures"


class Figures(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        (self.root / "benchmarks").mkdir()
        shutil.copy(SCRIPT, self.root / "benchmarks")

    def stand_in(self, name, code):
        path = self.root / "build/bin" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{code}\n")
        path.chmod(0o755)

    def take(self, *words):
        programs = self.root / "build/bin"
        environment = os.environ | {"PYTHON": str(programs / "python"), "PATH": f"{programs}:{os.environ['PATH']}"}
        command = [self.root / "benchmarks/figures", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def kept(self, name):
        return (self.root / "build/figures" / name).read_text().splitlines()[1:]

    def test_a_figure_stops_at_its_first_failure_and_the_next_is_taken(self):
        self.stand_in("python", "echo no GPU >&2; exit 1")
        self.stand_in("cuda_benchmarks", "echo grower 1.9 ms")
        done = self.take("cuda", "predicting", "components")
        self.assertEqual(done.returncode, 1)
        self.assertIn("These failed: predicting.", done.stderr)
        self.assertEqual(self.kept("cuda/predicting.txt"), ["no GPU"])
        self.assertEqual(self.kept("cuda/components.txt"), ["grower 1.9 ms"])

    def test_a_compiler_that_fails_gives_no_figure(self):
        self.stand_in("g++", "exit 1")
        self.assertEqual(self.take("cpu", "compiling").returncode, 1)

    def test_a_wrong_name_is_refused_before_any_work(self):
        for words, message in [([], "Usage"), (["gpu"], "Usage"), (["cpu", "files", "kernels"], "called 'kernels'")]:
            done = self.take(*words)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)
        self.assertFalse((self.root / "build").exists())


if __name__ == "__main__":
    unittest.main()
