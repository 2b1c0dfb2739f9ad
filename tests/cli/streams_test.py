"""Standard input, gzip, and the columns of an output."""

import csv
import gzip
import subprocess
import unittest

from support import PROGRAM, STUMP, TRAIN, CommandTest

PREDICT = "predict --data new.csv --model model.json"


class Streams(CommandTest):
    def piped(self, line, content, status=0):
        done = subprocess.run(
            [PROGRAM, *line.split()], cwd=self.folder, input=content, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_gzip_and_standard_input_give_the_plain_files_model(self):
        self.write("train.svm", "1 0:1\n5 0:2 1:3\n")
        self.write_array("train.npy", [[0, 2], [1, 6]])
        for name, label in (("train.csv", "--label y"), ("train.svm", ""), ("train.npy", "--label f1")):
            line, content = f"train {label} --model model.json {STUMP} --data", (self.folder / name).read_bytes()
            expected = self.model_of(f"{line} {name}")
            in_two_members = gzip.compress(content[:5]) + gzip.compress(content[5:])
            (self.folder / f"{name}.GZ").write_bytes(in_two_members)
            self.assertEqual(self.model_of(f"{line} {name}.GZ"), expected)
            for given in (content, in_two_members) if label else ():
                (self.folder / "model.json").unlink()
                self.piped(f"{line} -", given)
                self.assertEqual(self.read("model.json"), expected)

    def test_a_damaged_or_doubly_read_stream_is_refused(self):
        packed = gzip.compress(b"x,y\n" + b"1,2\n" * 500)
        for damaged in (packed[:-6], packed[:-8] + b"12345678"):
            (self.folder / "cut.csv.gz").write_bytes(damaged)
            self.assert_refused("train --data cut.csv.gz --label y --model model.json", "damaged or cut short")
        line = "train --data - --label y --model model.json"
        self.assertIn(b"standard input, line 3", self.piped(line, b"x,y\n1,2\n1,2,3\n4,5\n", 2).stderr)
        self.assertIn(b"only once", self.piped(f"{line} --valid -", b"", 2).stderr)

    def test_an_output_may_be_gzip(self):
        self.run_command(TRAIN)
        self.write("new.csv", "a,b\n" + "1,2\n0,1\n" * 30000)
        self.run_command(f"{PREDICT} --header --out out.csv.gz")
        expected = self.run_command(f"{PREDICT} --header --out -").stdout
        self.assertEqual(gzip.decompress((self.folder / "out.csv.gz").read_bytes()).decode(), expected)
        self.assert_refused(f"{PREDICT} --out out.xlsx.gz", ".xlsx")


class Columns(CommandTest):
    def table(self, line):
        return list(csv.reader(self.run_command(line).stdout.splitlines(keepends=True)))

    def test_kept_cells_are_copied_as_they_are_written(self):
        self.run_command(f"{TRAIN} {STUMP}")
        self.write("new.csv", 'id,a,b,note\n007,0,1,"x, ""y"""\n\n12345678901234567890,1.0,2,\n')
        rows = [['x, "y"', "007", "0", "2"], ["", "12345678901234567890", "1.0", "6"]]
        self.assertEqual(self.table(f"{PREDICT} --keep note,ID --keep a"), rows)
        self.assertEqual(self.table(f"{PREDICT} --keep id --header")[0], ["id", "prediction"])
        self.assert_refused(f"{PREDICT} --keep key", '--keep asks for a column "key"')
        self.assert_refused(f"{PREDICT} --keep id --out out.npy", "no room for --keep")

    def test_a_kept_column_is_no_feature_where_they_go_by_position(self):
        self.run_command(f"{TRAIN} {STUMP}")
        self.write_array("new.npy", [[71, 0, 1], [72, 1, 1]])
        self.assertEqual(self.table("predict --data new.npy --model model.json --keep f0"), [["71", "2"], ["72", "6"]])

    def test_every_kind_of_output_has_its_names(self):
        self.write("train.csv", "x,y\n0,ash\n1,elm\n2,oak\n")
        self.write("new.csv", "x,margin_ash\n1,5\n")
        self.run_command(f"{TRAIN} objective=multi:softprob num_round=1")
        for kind, first, last in (
            ("value", "prediction_ash", "prediction_oak"),
            ("margin", "margin_ash", "margin_oak"),
            ("leaf", "tree_0", "tree_2"),
            ("contribs", "shap_ash_x", "shap_oak_(bias)"),
            ("interactions", "shap_ash_x:x", "shap_oak_(bias):(bias)"),
        ):
            header, row = self.table(f"{PREDICT} --header --output {kind}")
            self.assertEqual((header[0], header[-1], len(header)), (first, last, len(row)))
        self.assert_refused(f"{PREDICT} --header --output margin --keep margin_ash", "two columns of one name")

    def test_text_that_a_spreadsheet_would_run_stays_text(self):
        self.write("train.csv", "x,y\n0,=1+1\n1,@ok\n")
        self.run_command(f"{TRAIN} objective=multi:softmax min_child_weight=0")
        self.write("new.csv", '+id,x\n-5,0\n-2+3,1\n"=A1,B1",1\n+4.5,0\n')
        expected = [["'+id", "prediction"], ["-5", "'=1+1"], ["'-2+3", "'@ok"], ["'=A1,B1", "'@ok"], ["+4.5", "'=1+1"]]
        self.assertEqual(self.table(f"{PREDICT} --keep=+id --header"), expected)


if __name__ == "__main__":
    unittest.main()
