"""Tables that are larger than the memory that the command has."""

import gzip
import json
import resource
import struct
import subprocess
import time
import unittest
from pathlib import Path

from support import PROGRAM, CommandTest, noisy_rows

SETTINGS = "--model model.json --report report.json num_round=2 max_depth=3 nthread=2"
PAGED = "page_budget=200000 page_folder=pages"
SANITIZED = b"__asan_init" in PROGRAM.read_bytes()


class Paging(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "pages").mkdir()
        self.rows = [(*row[:2], *[row[0] % 7] * 8, row[2]) for row in noisy_rows(1000)] * 40

    def report(self):
        return json.loads(self.read("report.json"))

    def start(self, line, limits=()):
        def limit():
            for kind, size in limits:
                resource.setrlimit(kind, (size, size))

        words = [PROGRAM, *line.split()]
        return subprocess.Popen(words, cwd=self.folder, stderr=subprocess.PIPE, text=True, preexec_fn=limit)

    def test_every_format_gives_the_model_of_the_whole_table(self):
        self.write_table(
            "t.csv", ",".join(f"f{at}" for at in range(11)), [(f"c{row[0]}", *row[1:]) for row in self.rows]
        )
        (self.folder / "t.csv.gz").write_bytes(gzip.compress((self.folder / "t.csv").read_bytes(), 1))
        self.write_array("t.npy", self.rows)
        lines = (" ".join([str(y), *(f"{50 * at}:{x}" for at, x in enumerate(row))]) for *row, y in self.rows)
        self.write("t.svm", "\n".join(lines))
        for name in ("t.csv", "t.csv.gz", "t.npy", "t.svm"):
            with self.subTest(name):
                line = f"train --data {name} --valid {name} {'' if 'svm' in name else '--label f10'} {SETTINGS}"
                whole, scores = self.model_of(line), self.report()["metrics"]
                self.assertEqual((self.report()["paging"]["streamed_pages"], self.report()["spooled_bytes"]), (0, 0))
                self.assertIn("were streamed", self.run_command(f"{line} {PAGED}").stderr)
                self.assertEqual((self.read("model.json"), self.report()["metrics"]), (whole, scores))
                self.assertGreater(self.report()["spooled_bytes"], 40000 * 10 * 4)
                self.assertGreater(self.report()["paging"]["file_bytes"], 0)
                self.assertLessEqual(self.report()["paging"]["resident_bytes"], 200000)

    def test_a_disk_without_room_leaves_the_earlier_model(self):
        for rows in (self.rows, self.rows[:20000]):  # whose floats go to a file, and whose bins alone do
            self.write_array("t.npy", rows)
            self.write("model.json", "earlier")
            with self.start(
                f"train --data t.npy --label f10 {SETTINGS} {PAGED}", [(resource.RLIMIT_FSIZE, 50000)]
            ) as run:
                self.assertRegex(run.communicate()[1], "the page file in pages cannot grow .* another page_folder")
            self.assertEqual((run.returncode, self.read("model.json")), (1, "earlier"))

    def test_a_kill_leaves_no_file(self):
        self.write_array("t.npy", self.rows)
        with self.start(
            f"train --data t.npy --label f10 {SETTINGS} {PAGED} num_round=1000000 "
            "--checkpoint c.json --checkpoint-every 1"
        ) as run:
            while run.poll() is None and not (self.folder / "c.json").exists():
                time.sleep(0.01)
            maps = [link.resolve() for link in Path(f"/proc/{run.pid}/fd").iterdir()]
            run.kill()
        self.assertIn("hedgerow-pages", str(maps))
        self.assertEqual(list((self.folder / "pages").iterdir()), [])

    @unittest.skipIf(SANITIZED, "a sanitizer needs more memory than the cap")
    def test_a_cap_on_memory_needs_no_setting(self):
        cap, rows, columns = 100 << 20, 400_000, 250
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns})}}\n".encode()
        block = b"".join(struct.pack(f"<{columns}f", *[a, b] * 124, a, y) for a, b, y in noisy_rows(1000))
        (self.folder / "t.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + block * 400)
        line = f"train --data t.npy --label f249 {SETTINGS} page_folder=pages"
        whole = self.model_of(line)
        with self.start(line, [(resource.RLIMIT_DATA, cap)]) as run:
            self.assertIn("were streamed", run.communicate()[1])
        self.assertEqual(self.read("model.json"), whole)
        self.assertEqual(self.report()["spooled_bytes"], 4 * rows * (columns - 1))


if __name__ == "__main__":
    unittest.main()
