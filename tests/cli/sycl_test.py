"""The command that is built with SYCL gives the CPU's files on a SYCL device."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from support import PROGRAM, CommandTest, noisy_rows

TRAIN = "train --data t.csv --label y --valid t.csv --model model.json --report report.json num_round=4"
MPIRUN = Path(__file__).resolve().parents[2] / ".ci/mpirun_here"


class OnSycl(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_table("t.csv", "a,b,shop,y", [(a, b, f"s{int(a * b) % 9}", y) for a, b, y in noisy_rows(20000)])

    def test_it_trains_and_predicts_as_the_cpu_does(self):
        for more in ("", "tree_method=approx subsample=0.7", "grow_policy=lossguide max_leaves=20 page_budget=30000"):
            with self.subTest(more):
                self.assertEqual(self.model_of(f"{TRAIN} {more}"), self.model_of(f"{TRAIN} {more} device=sycl"))
                report = json.loads(self.read("report.json"))
                self.assertRegex(report["device"], r"^sycl:[cg]pu \(.+\)$")
                self.assertGreater(report["peak_device_bytes"], 20000)
        for output in ("value", "contribs"):
            predict = f"predict --data t.csv --model model.json --output {output} --out"
            self.run_command(f"{predict} cpu.csv")
            self.run_command(f"{predict} sycl.csv device=sycl")
            self.assertEqual(self.read("sycl.csv"), self.read("cpu.csv"))

    def test_two_ranks_train_the_model_of_one(self):
        expected = self.model_of(TRAIN)
        (self.folder / "model.json").unlink()
        words = [MPIRUN, "2", PROGRAM, *TRAIN.split(), "device=sycl"]
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True)
        self.assertEqual(self.read("model.json"), expected)

    def test_a_device_that_cannot_be_had_is_named(self):
        self.assert_refused(f"{TRAIN} device=sycl:gpu:63", "sycl:gpu:63 does not exist")
        self.assert_refused(f"{TRAIN} device=sycl:fpga", "sycl:gpu:N")
        self.assert_refused(f"{TRAIN} device=gpu", "no CUDA. Use device=cpu or device=sycl")
        self.assert_refused(f"{TRAIN} device=sycl collective=nccl", "collective=nccl")

    def test_work_on_the_cpu_loads_no_driver(self):
        def loaded_by(device):
            words, environment = [PROGRAM, *TRAIN.split(), f"device={device}"], os.environ | {"LD_DEBUG": "libs"}
            return subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, check=True).stderr

        self.assertIn(b"libur_adapter", loaded_by("sycl"))
        self.assertNotIn(b"libur_adapter", loaded_by("cpu"))


if __name__ == "__main__":
    unittest.main()
