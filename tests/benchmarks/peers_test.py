"""The scripts of benchmarks/peers, at a tiny scale. HEDGEROW names the command; it needs NumPy, SciPy, matplotlib
and XGBoost.

Stand-ins play the other peers, the profiler and the command on a GPU.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

SCRIPTS = Path(__file__).resolve().parents[2] / "benchmarks/peers"
PROGRAM = Path(os.environ["HEDGEROW"]).resolve()
TINY = f"--program {PROGRAM} --scale 0.001 --rounds 2 --repeats 1 --threads 1 --set max_depth=3 --save a.json"

SLOW_PEER = """
import time
def DMatrix(*_, **__): pass
def BinnedMatrix(*_): pass
def train(params, matrix, rounds, **_): time.sleep(600 * (rounds > 2))
"""
COMMAND_ON_GPU = """
import json
seconds = {"read": 1.0, "upload": 1.25, "bin": 0.5, "train": 0.0}
memory = {"peak_device_bytes": 9e6, "peak_histogram_bytes": 2e6}
json.dump({"seconds": seconds, "open_seconds": 1.0} | memory, open("report.json", "w"))
"""
PROFILE = """==PROF== Connected to process 1
"ID","Kernel Name","dram__bytes_read.sum","dram__bytes_write.sum","gpu__time_duration.sum"
"","","byte","byte","ns"
"0","void hedgerow::v1::detail::add_kernel<(int)2>(hedgerow::v1::Work<(int)2>, int)","2,000,000","0","1,000"
"1","void share_kernel<hedgerow::v1::Fill<float>>(long, T1)","0","1000000","2000"
"2","void hedgerow::v1::detail::add_kernel<(int)2>(hedgerow::v1::Work<(int)2>, int)","9000000","1000000","7000"
"""


class ScriptTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, code):
        (self.folder / name).write_text(f"#!{sys.executable}\n{code}")
        (self.folder / name).chmod(0o755)

    def run_script(self, words, script="", status=0):
        """Returns the output, with the tables' padding removed."""
        paths = {"PYTHONPATH": str(self.folder), "PATH": f"{self.folder}:{os.environ['PATH']}"}
        environment = os.environ | paths | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, SCRIPTS / script, *words.split()]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return " ".join((done.stdout + done.stderr).split())

    def entries(self):
        return [race["entries"] for race in json.loads((self.folder / "a.json").read_text())]


class Racing(ScriptTest):
    def test_losses_agree_with_xgboost(self):
        self.run_script(f"higgs-auc year covtype onehot {TINY} --peers xgboost")
        self.assertEqual(len(self.entries()), 4)
        for entries in self.entries():
            self.assertAlmostEqual(entries["hedgerow"]["loss"] / entries["xgboost"]["loss"], 1, delta=0.01)

    def test_peak_memory_covers_the_table(self):
        self.run_script(f"higgs {TINY} --rounds 0 --peers xgboost")
        for entry in self.entries()[0].values():
            self.assertGreater(entry["runs"][0]["memory"]["peak_resident_bytes"], 10_000 * 28 * 4)

    def test_adult_is_read_from_the_data_folder(self):
        self.assertIn("put the UCI Adult set", self.run_script(f"adult {TINY} --data . --peers", status=1))
        for part in ("train", "test"):
            (self.folder / f"adult.{part}.csv").write_text("age,work,income\n" + "30,State,0\n30,Self,1\n" * 20)
        self.run_script(f"adult {TINY} --scale 1 --data . --peers")
        self.assertLess(self.entries()[0]["hedgerow"]["loss"], 0.6)

    def test_bad_peers_are_named_and_sink_nothing(self):
        self.write("hessboost.py", SLOW_PEER)
        self.write("bonsai.py", "import os; os._exit(7)")
        self.write("catboost.py", "def Pool(*_, **__): raise MemoryError('too big')")
        self.write("falcata.py", "import a_missing_need")
        self.write("lightgbm.py", "raise ModuleNotFoundError(name='lightgbm')")
        peers = "hessboost bonsai-gbt catboost falcata lightgbm"
        output = self.run_script(f"higgs {TINY} --rounds 3 --limit 5 --peers {peers}")
        self.assertIn("| stopped | crashed | failed | not importable | not installed |", output)
        for reason in ("over 5 s to train", "status was 7", "too big", "a_missing_need"):
            self.assertIn(reason, output)

    def test_a_peer_gets_a_new_process_after_a_crash(self):
        crash_once = "import os\nif not os.path.exists('crashed'): open('crashed', 'w'); os._exit(1)"
        self.write("hessboost.py", crash_once + SLOW_PEER)
        self.run_script(f"higgs higgs-bins64 {TINY} --rounds 0 --peers hessboost")
        self.assertEqual([len(entries["hessboost"]["runs"]) for entries in self.entries()], [0, 1])

    def test_untranslated_parameters_are_refused(self):
        self.write("catboost.py", "")
        self.assertIn("no counterpart of gamma", self.run_script(f"higgs {TINY} --set gamma=1 --peers catboost"))

    def test_a_failure_of_ours_is_the_exit_status(self):
        self.assertIn("no_such", self.run_script(f"higgs {TINY} --set no_such=1 --peers", status=1))

    def test_repeats_stop_at_enough(self):
        for enough, runs in ((600, 3), (1e-6, 1)):
            self.run_script(f"higgs {TINY} --rounds 0 --repeats 3 --enough {enough} --peers")
            self.assertEqual(len(self.entries()[0]["hedgerow"]["runs"]), runs)

    def test_a_table_is_written_once(self):
        self.run_script(f"higgs higgs-depth6 {TINY} --tables kept --only-tables")
        written = {path: path.stat().st_mtime_ns for path in self.folder.glob("kept/*")}
        self.assertEqual(len(written), 4)
        self.run_script(f"higgs-subsample {TINY} --rounds 0 --tables kept --peers")
        self.assertEqual({path: path.stat().st_mtime_ns for path in self.folder.glob("kept/*")}, written)

    def test_a_gpu_report_gives_both_binning_times_and_memory(self):
        self.write("command", COMMAND_ON_GPU)
        output = self.run_script(f"higgs {TINY} --rounds 0 --device cuda --program command --peers")
        self.assertIn("| hedgerow | 1 | 0.500 | 1.00 | 0.750 | 1.00 |", output)
        self.assertIn("| 9 | 2 |", output)


class Reporting(ScriptTest):
    def save(self, name, device="cuda", threads=1, **times):
        entries = {name: {"runs": [{"seconds": {"bin": 1, "train": time}}]} for name, time in times.items() if time}
        entries |= {name: {"runs": [], "failure": "not installed"} for name, time in times.items() if not time}
        race = {"workload": "year", "hardware": "A & B", "device": device, "threads": threads, "rows": 5, "features": 2}
        race |= {"rounds": 9, "seed": 0, "params": {}, "entries": entries}
        (self.folder / name).write_text(json.dumps([race]))

    def test_later_files_count_and_earlier_peers_are_starred(self):
        self.save("a.json", hedgerow=2, xgboost=9, catboost=12)
        self.save("b.json", hedgerow=1, xgboost=8, catboost=None)
        output = self.run_script("a.json b.json --chart a.svg", "report.py")
        self.assertIn("| year, 5 x 2 | 1.00 | 8.00 (8.00x) | 12.0 (12.0x)* |", output)
        self.assertLessEqual(
            {"year", "8.0x", "catboost"}, set(ElementTree.parse(self.folder / "a.svg").getroot().itertext())
        )

    def test_the_scaling_chart_has_a_line_for_each_library(self):
        self.save("a.json", "cpu", 1, hedgerow=3, xgboost=9)
        self.save("b.json", "cpu", 4, hedgerow=1, xgboost=4.5)
        self.run_script("a.json b.json --scaling a.svg", "report.py")
        picture = ElementTree.parse(self.folder / "a.svg")
        paths = [picture.find(f".//*[@id='year-{name}']/{{*}}path").get("d") for name in ("hedgerow", "xgboost")]
        ours, theirs = ([float(word) for word in path.split() if word not in "ML"] for path in paths)
        self.assertEqual(ours[::2], theirs[::2])
        # Rounds a second: ours are 3 and 9, and theirs 1 and 2.
        unit = theirs[3] - theirs[1]
        self.assertEqual([round((height - theirs[1]) / unit + 1, 3) for height in ours[1::2]], [3, 9])

    def test_other_files_are_refused(self):
        (self.folder / "a.json").write_text('{"seconds": 1}')
        self.assertIn("must come from --save", self.run_script("a.json", "report.py", status=2))


class Bandwidth(ScriptTest):
    def profile(self, log, status):
        write_log = f"open(sys.argv[sys.argv.index('--log-file') + 1], 'w').write({log!r})"
        self.write("ncu", f"import sys\n{write_log}\nsys.exit({status})")
        return self.run_script(
            f"--program {PROGRAM} --scale 0.001 --bandwidth 2000 --save a.csv", "bandwidth.py", status
        )

    def test_launches_are_summed_by_kernel(self):
        for output in (self.profile(PROFILE, 0), self.run_script("--load a.csv --bandwidth 2000", "bandwidth.py")):
            self.assertIn("| `add_kernel<2>` | 2 | 0.00800 | 80.0% | 12 | 1,500 | 75% |", output)
            self.assertIn("| `share_kernel<Fill<float>>` | 1 | 0.00200 | 20.0% | 1 | 500 | 25% |", output)

    def test_the_profilers_error_is_shown(self):
        self.assertIn("No counters", self.profile("==ERROR== No counters\n", 1))


if __name__ == "__main__":
    unittest.main()
