"""What the tests of the `hedgerow` command share. HEDGEROW names the program."""

import json
import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["HEDGEROW"]).resolve()
STUMP = "num_round=1 max_depth=1 eta=1 lambda=0 min_child_weight=0"
TRAIN = "train --data train.csv --label y --model model.json"


def noisy_rows(count, seed=0):
    """Rows of (a, b, y), where y is a + b and enough noise to overfit."""
    draw = random.Random(seed)
    pairs = [(draw.randrange(50), draw.randrange(50)) for _ in range(count)]
    return [(a, b, a + b + draw.randrange(40)) for a, b in pairs]


class CommandTest(unittest.TestCase):
    """Runs the command in a folder of its own, which starts with a small train.csv."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("train.csv", "a,y,b\n0,2,1\n0,2,2\n1,6,1\n,6,2\n")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def write_table(self, name, header, rows):
        self.write(name, "\n".join([header, *(",".join(map(str, row)) for row in rows)]))

    def write_array(self, name, rows):
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({len(rows)}, {len(rows[0])})}}\n".encode()
        cells = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
        (self.folder / name).write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + cells)

    def read(self, name):
        return (self.folder / name).read_text()

    def learner(self, name="model.json"):
        return json.loads(self.read(name))["learner"]

    def rounds(self, name="model.json"):
        return len(self.learner(name)["gradient_booster"]["model"]["iteration_indptr"]) - 1

    def run_command(self, line, status=0):
        done = subprocess.run([PROGRAM, *line.split()], cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def model_of(self, line):
        self.run_command(line)
        return self.read("model.json")

    def assert_refused(self, line, cause):
        with self.subTest(line):
            self.assertIn(cause, self.run_command(line, status=2).stderr)
