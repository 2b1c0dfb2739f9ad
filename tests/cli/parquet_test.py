"""Parquet files, written and read back by pyarrow. The command must have been built with Arrow."""

import datetime
import json
import random
import subprocess
import unittest
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from support import PROGRAM, CommandTest

TRAIN = "train --label y --model model.json --data"
PREDICT = "predict --model model.json --data"
MPIRUN = Path(__file__).resolve().parents[2] / ".ci/mpirun_here"


def table(rows=20000):
    draw = random.Random(0)

    def column(value, kind=None):
        return pa.array([None if draw.random() < 0.1 else value() for _ in range(rows)], kind)

    start = datetime.datetime(2020, 1, 1)
    return pa.table(
        {
            "double": column(draw.random),
            "small": column(lambda: draw.randrange(-9, 9), pa.int8()),
            "flag": column(lambda: draw.random() < 0.5),
            "price": column(lambda: Decimal(draw.randrange(10000)) / 100),
            "city": column(lambda: draw.choice(["Oslo", "Lima", "Århus", "Bonn", "Kyiv"])),
            "day": column(lambda: start.date() + datetime.timedelta(draw.randrange(900))),
            "time": column(lambda: start + datetime.timedelta(minutes=draw.randrange(10**6)), pa.timestamp("ms")),
            "query": [f"q{row // 7}" for row in range(rows)],
            "y": [draw.randrange(3) for _ in range(rows)],
        }
    )


class Parquet(CommandTest):
    def save(self, rows, name="a.parquet", **options):
        pq.write_table(pa.table(rows), self.folder / name, **options)

    def test_every_type_gives_the_model_and_the_predictions_of_csv(self):
        rows = table()
        pyarrow.csv.write_csv(rows, self.folder / "a.csv")
        for options in ("--ignore query", "--group query objective=rank:ndcg", "--ignore query --categorical small"):
            expected = self.model_of(f"{TRAIN} a.csv {options}")
            self.save(rows, row_group_size=9000, compression="zstd")
            self.assertEqual(self.model_of(f"{TRAIN} a.parquet {options}"), expected)
            coded = rows.set_column(4, "city", rows["city"].dictionary_encode())
            self.save(coded.set_column(5, "day", rows["day"].cast(pa.string())), "no_extension")
            self.assertEqual(self.model_of(f"{TRAIN} no_extension {options}"), expected)
        self.assertEqual(self.run_command(f"{PREDICT} a.parquet").stdout, self.run_command(f"{PREDICT} a.csv").stdout)

    def test_ranks_share_a_file_without_cutting_a_group(self):
        self.save(table(500), row_group_size=120)
        line = f"{TRAIN} a.parquet --group query objective=rank:ndcg"
        expected = self.model_of(line)
        (self.folder / "model.json").unlink()
        subprocess.run([MPIRUN, "3", PROGRAM, *line.split()], cwd=self.folder, capture_output=True, check=True)
        self.assertEqual(self.read("model.json"), expected)

    def test_na_is_a_name_and_an_index_is_no_feature(self):
        self.save({"country": ["NA", "DE", None] * 9, "__index_level_0__": range(27), "y": [0, 4, 8] * 9})
        self.run_command(f"{TRAIN} a.parquet eta=1 lambda=0")
        self.assertEqual(self.learner()["feature_names"], ["country"])
        self.assertEqual(self.run_command(f"{PREDICT} a.parquet").stdout.split()[:3], ["0", "4", "8"])

    def test_times_keep_their_kind(self):
        spans = [datetime.timedelta(hours=hours) for hours in range(4)]
        self.save({"wait": spans, "y": range(4)})
        self.run_command(f"{TRAIN} a.parquet")
        self.assertEqual(json.loads(self.learner()["attributes"]["duration_features"]), [0])
        self.save({"wait": range(4)})
        self.assert_refused(f"{PREDICT} a.parquet", 'column "wait" has numbers, but had durations')

    def test_bad_columns_and_files_are_refused_with_their_place(self):
        for column, cause in (
            ([[1], [2]], 'column "x" has the type list'),
            ([1.0, float("inf")], 'row index 1, column "x": inf is infinite'),
            (["1.5", "2.5"], "most of its values are numbers"),
            (["$1,234.50", "12,5 €"], "most of its values are numbers"),
            (["31/01/2024", "1/2/24"], "most of its values are numbers"),
        ):
            self.save({"x": column, "y": [0, 1]})
            self.assert_refused(f"{TRAIN} a.parquet", cause)
        self.save({"x": [10**12 + row for row in range(500)], "y": range(500)})
        self.assert_refused(f"{TRAIN} a.parquet", "32-bit float")
        self.save({"nested": [{"a": 1, "b": 2}] * 2, "x": [1, 2], "y": [0, None]})
        self.assert_refused(f"{TRAIN} a.parquet --ignore nested", 'row index 1, label column "y": the label is missing')
        summed = self.folder / "summed.parquet"
        rows = pa.table({"x": [row / 7 for row in range(1000)], "y": range(1000)})
        pq.write_table(rows, summed, write_page_checksum=True, compression="none", use_dictionary=False)
        summed.write_bytes(summed.read_bytes()[:1000] + bytes(8) + summed.read_bytes()[1008:])
        self.assert_refused(f"{TRAIN} summed.parquet", "checksum")
        content = (self.folder / "a.parquet").read_bytes()
        for damaged in (content[:-20], b"", content[:4] + bytes(200) + content[204:]):
            (self.folder / "a.parquet").write_bytes(damaged)
            self.assert_refused(f"{TRAIN} a.parquet --ignore nested", "a.parquet")

    def test_an_output_has_names_and_keeps_types(self):
        rows = table(300)
        self.save(rows)
        self.run_command(f"{TRAIN} a.parquet --ignore query objective=multi:softmax")
        self.run_command(f"{PREDICT} a.parquet --keep time,price,query --out out.parquet")
        written = pq.read_table(self.folder / "out.parquet")
        self.assertTrue(written.drop("prediction").equals(rows.select(["time", "price", "query"])))
        printed = self.run_command(f"{PREDICT} a.parquet").stdout.split()
        self.assertEqual(written["prediction"].to_pylist(), list(map(int, printed)))
        self.write("b.csv", "id,a,y\n=007,0,no\n008,1,yes\n")
        self.run_command(f"{TRAIN} b.csv --ignore id objective=multi:softmax min_child_weight=0")
        self.run_command(f"{PREDICT} b.csv --keep id --out out.parquet")
        expected = {"id": ["=007", "008"], "prediction": ["no", "yes"]}
        self.assertEqual(pq.read_table(self.folder / "out.parquet").to_pydict(), expected)


if __name__ == "__main__":
    unittest.main()
