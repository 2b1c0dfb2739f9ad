"""`hedgerow train` and `hedgerow predict`, as their users run them."""

import json
import math
import os
import pty
import struct
import subprocess
import unittest

from support import PROGRAM, STUMP, TRAIN, CommandTest


class Command(CommandTest):
    def test_predict_matches_columns_by_name(self):
        self.assertEqual(self.run_command(f"{TRAIN} {STUMP}").stdout, "")
        self.write("new.csv", "note,b,a\nfirst,9,0\nsecond,9,\n")
        predict = "predict --data new.csv --model model.json"
        self.assertEqual(self.run_command(predict).stdout, "2\n6\n")
        self.assertEqual(self.run_command(f"{predict} --output leaf").stdout, "1\n2\n")
        self.assertEqual(self.run_command(f"{predict} --rounds 0 --out out.csv").stdout, "")
        self.assertEqual(self.read("out.csv"), "4\n4\n")

    def test_shap_values_are_written_batch_after_batch(self):
        self.run_command(f"{TRAIN} {STUMP}")
        self.write_table("new.csv", "a,b", [(row % 3, 0) for row in range(6000)])
        predict = "predict --data new.csv --model model.json --output"
        self.assertEqual(self.run_command(f"{predict} contribs").stdout, "-2,0,4\n2,0,4\n2,0,4\n" * 2000)
        self.run_command(f"{predict} interactions --out out.csv")
        self.assertEqual(self.read("out.csv").split()[-3:-1], ["-2,0,0,0,0,0,0,0,4", "2,0,0,0,0,0,0,0,4"])

    def test_the_report_has_times_and_a_score_for_each_round(self):
        done = self.run_command(f"{TRAIN} --valid train.csv --report report.json {STUMP} eta=0.5 num_round=3")
        report = json.loads(self.read("report.json"))
        self.assertEqual(report["metrics"], {"valid": {"rmse": [1, 0.5, 0.25]}})
        self.assertEqual(set(report["seconds"]), {"read", "upload", "bin", "train"})
        self.assertTrue(0 < report["open_seconds"] <= report["seconds"]["upload"])
        self.assertEqual((report["ranks"], report["peak_device_bytes"]), (1, 0))
        self.assertGreater(report["peak_histogram_bytes"], 0)
        self.assertGreater(report["peak_resident_bytes"], report["peak_histogram_bytes"])
        self.assertEqual(done.stdout, "valid rmse 0.25\n")

    def test_weights_and_ignored_columns(self):
        self.write("train.csv", "id,x,w,y\nAB,1,3,0\nCD,1,1,8\n")
        self.run_command(f"{TRAIN} --weight w --ignore id {STUMP}")
        self.assertEqual(self.run_command("predict --data train.csv --model model.json").stdout, "2\n2\n")

    def test_categories_are_matched_by_name(self):
        self.write("train.csv", "city,zone,y\n" + 20 * "Oslo,7,1\nLima,7,5\nÅrhus,10,1\nPune,10,5\n,7,5\n")
        self.write("new.csv", "zone,city\n10,Lima\n7,Århus\n7,Kyiv\n")
        for method in ("hist", "approx"):
            self.run_command(f"{TRAIN} --categorical zone {STUMP} base_score=0 tree_method={method}")
            self.assertEqual(self.learner()["feature_types"], ["c", "c"])
            done = self.run_command("predict --data new.csv --model model.json")
            self.assertEqual(done.stdout, "5\n1\n5\n")
            self.assertIn("Kyiv", done.stderr)

    def test_libsvm_gives_the_model_and_predictions_of_the_same_table(self):
        self.write("train.svm", "2 0:1 2:7\n6 1:3 2:nan\n6\n3 2:8 0:1\n")
        for absent, table in (
            ("", "1,0,7,2\n0,3,,6\n0,0,0,6\n1,0,8,3\n"),
            ("absent=missing", "1,,7,2\n,3,,6\n,,,6\n1,,8,3\n"),
        ):
            self.write("train.csv", table)
            self.run_command(f"train --data train.csv --label f3 --model dense.json lambda=0 {absent}")
            done = self.run_command(f"train --data train.svm --valid train.svm --model model.json lambda=0 {absent}")
            self.assertEqual(self.read("model.json"), self.read("dense.json"))
            self.assertLess(float(done.stdout.split()[-1]), 0.1)
            predicted = self.run_command("predict --data train.svm --model model.json").stdout
            self.assertEqual(
                predicted, self.run_command("predict --data train.csv --ignore f3 --model model.json").stdout
            )

    def test_a_parameter_says_what_absent_entries_are_to_any_model(self):
        self.write("train.svm", "1 0:0\n1 0:0\n5\n5\n")
        self.run_command("train --data train.svm --model model.json lambda=0 eta=1 absent=missing")
        for absent, expected in (("", "1 1 5 5"), ("absent=zero", "1 1 1 1")):
            done = self.run_command(f"predict --data train.svm --model model.json {absent}")
            self.assertEqual(done.stdout.split(), expected.split())

    def test_text_labels_are_kept_as_text(self):
        self.write("train.csv", "x,y\n0,spam\n1,007a\n1,007a\n")
        self.run_command(f"{TRAIN} objective=binary:logistic {STUMP}")
        attributes = self.learner()["attributes"]
        self.assertEqual(json.loads(attributes["class_names"]), ["007a", "spam"])
        margin = self.run_command("predict --data train.csv --model model.json --output margin").stdout.split()[0]
        self.assertAlmostEqual(float(margin), 3 - math.log(2), places=4)

    def test_classes_from_python_may_be_numbers(self):
        self.write("train.csv", "x,y\n0,0\n1,1\n1,1\n")
        self.run_command(f"{TRAIN} objective=binary:logistic {STUMP}")
        model = json.loads(self.read("model.json"))
        model["learner"]["attributes"]["class_names"] = "[-1,7]"
        self.write("first.json", json.dumps(model))
        self.write("train.csv", "x,y\n0,-1\n1,7\n1,7\n")
        self.run_command(f"{TRAIN} --from first.json {STUMP}")
        self.assertEqual(self.learner()["attributes"]["class_names"], "[-1,7]")
        low, high, _ = self.run_command("predict --data train.csv --model model.json").stdout.split()
        self.assertTrue(float(low) < 0.1 and float(high) > 0.9)

    def test_softmax_predicts_one_column_from_a_margin_for_each_class(self):
        self.write("train.csv", "x,y\n0,c\n1,a\n2,b\n")
        self.run_command(f"{TRAIN} objective=multi:softmax num_class=3 min_child_weight=0")
        predict = "predict --data train.csv --model model.json"
        self.assertEqual(self.run_command(predict).stdout, "c\na\nb\n")
        self.assertRegex(self.run_command(f"{predict} --output margin").stdout, r"\A([^,\n]+,[^,\n]+,[^,\n]+\n){3}\Z")

    def test_classes_are_written_as_they_were_read(self):
        self.write("train.csv", "x,y\n0,30\n1,4\n2,-5\n")
        self.run_command(f"{TRAIN} --categorical y objective=multi:softmax num_class=3 min_child_weight=0")
        predict = "predict --data train.csv --model model.json"
        self.assertEqual(self.run_command(predict).stdout, "30\n4\n-5\n")
        self.run_command(f"{predict} --out out.npy")
        self.assertEqual(struct.unpack("3f", (self.folder / "out.npy").read_bytes()[-12:]), (30, 4, -5))
        self.write("train.csv", "x,y\n0,pass\n1,fail\n")
        self.run_command(f"{TRAIN} objective=binary:hinge min_child_weight=0")
        self.assertEqual(self.run_command(predict).stdout, "pass\nfail\n")
        self.assert_refused(f"{predict} --out out.npy", 'the class "fail"')

    def test_text_classes_must_be_as_many_as_the_objective_needs(self):
        self.write("train.csv", "x,y\n0,sick\n1,sick\n")
        for objective in ("binary:logistic", "multi:softprob num_class=2"):
            self.assert_refused(f"{TRAIN} objective={objective}", 'every label is the class "sick"')
        self.write("train.csv", "x,y\n0,sick\n1,well\n2,Well\n")
        self.assert_refused(f"{TRAIN} objective=binary:logistic", "takes two classes")

    def test_a_file_without_a_header_is_predicted_with_its_label_left_out(self):
        self.write("train.csv", "2,0,1\n6,1,1\n")
        self.run_command(f"train --data train.csv --label f0 --model model.json {STUMP}")
        predict = "predict --data train.csv --model model.json"
        self.assert_refused(predict, "--ignore")
        self.assertEqual(self.run_command(f"{predict} --ignore f0").stdout, "2\n6\n")

    def test_a_model_remembers_which_features_were_dates(self):
        self.run_command(TRAIN)
        self.assertNotIn("date_features", self.learner()["attributes"])
        self.write("train.csv", "x,when,y\n0,2023-01-10,2\n0,2023-07-10,6\n")
        self.write("serial.csv", "x,when,y\n0,44936,2\n")
        self.run_command(f"{TRAIN} {STUMP}")
        self.run_command(f"{TRAIN} --from model.json {STUMP}")
        self.assertEqual(json.loads(self.learner()["attributes"]["date_features"]), [1])
        self.assertEqual(self.run_command("predict --data train.csv --model model.json").stdout, "2\n6\n")
        for line in (
            "predict --data serial.csv --model model.json",
            f"{TRAIN} --valid serial.csv",
            "train --data serial.csv --label y --from model.json --model new.json",
        ):
            self.assert_refused(line, '"44936" is not a date')

    def test_a_feature_that_floats_cannot_tell_apart_is_refused_only_for_training(self):
        self.write_table("close.csv", "a,b,y", [(1750000000 + row % 2, 0, row % 2) for row in range(20)])
        for line in ("train --model model.json", "cv --folds 2"):
            self.assert_refused(f"{line} --data close.csv --label y", "precision of a 32-bit float")
        self.run_command("train --model model.json --data close.csv --label y --categorical a")
        self.run_command(f"{TRAIN} --valid close.csv")
        self.run_command("predict --data close.csv --model model.json")

    def test_an_output_is_never_named_for_another_format(self):
        self.run_command(TRAIN)
        predict = "predict --data train.csv --model model.json --out"
        for name in ("out.xlsx", "out.tsv.ZST", "out.json"):
            self.assert_refused(f"{predict} {name}", "End the name with .csv")
        self.assert_refused(f"{TRAIN} --report report.csv", "End the name with .json")
        self.run_command(f"{predict} out.fold1")
        self.assertEqual(len(self.read("out.fold1").split()), 4)

    def test_all_that_is_said_is_escaped(self):
        self.write("t\u202e.csv", "c,y\nb\u2066,1\nB\u2066,2\nx,\n")
        said = self.run_command("train --data t\u202e.csv --label y --model m\x9b.json --drop-unlabelled").stderr
        said += self.run_command(f"{TRAIN} --\x1b[2J", status=2).stderr
        self.assertTrue(said.replace("\n", "").isprintable(), ascii(said))
        for shown in (r'"b\u2066"', r"rows of t\u202e.csv", r"saved m\u009b.json", r"\x1b[2J"):
            self.assertIn(shown, said)

    def test_a_refusal_names_its_cause_and_touches_no_file(self):
        self.write("model.json", "earlier")
        data = self.read("train.csv")
        for line, cause in {
            f"{TRAIN} max_dept=3": "max_depth",
            f"{TRAIN} eta 0.1": "name=value",
            f"{TRAIN} max_bin=70000": "max_bin",
            f"{TRAIN} device=cuda:63": "cuda:63",
            f"{TRAIN} device=sycl:gpu:63": "sycl:gpu:63",
            f"{TRAIN} device=tpu": "not a device",
            f"{TRAIN} objective=binary:logistic": "label 2",
            f"{TRAIN} --report train.csv": "something else",
            f"{TRAIN} --report model.json": "something else",
            f"{TRAIN} --report absent/report.json": "folder",
            f"{TRAIN} --valid absent.csv": "absent.csv",
            f"{TRAIN} --colour": "--colour",
            "train --data train.csv --label z --model model.json": '"z"',
            "train --data train.csv --label y --model model.bin": ".json",
            "predict --data train.csv --model model.json": "model.json",
            "predict --data train.csv --model model.json eta=1": "eta=1",
            "predict --data train.csv --model model.json --out train.csv": "something else",
            f"{TRAIN} --report {'x' * 300}": "too long",
            "train --data train.csv --model model.json": "--label",
            "": "subcommand",
        }.items():
            with self.subTest(line):
                done = self.run_command(line, status=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual((done.stdout, self.read("model.json"), self.read("train.csv")), ("", "earlier", data))

    def test_progress_shows_on_a_terminal_alone_and_changes_nothing(self):
        self.assertNotIn("\033", self.run_command(TRAIN).stderr)
        quiet = self.read("model.json")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([PROGRAM, *TRAIN.split()], cwd=self.folder, stderr=terminal, check=True)
        shown = ""
        while "saved" not in shown:
            shown += os.read(screen, 4096).decode()
        self.assertRegex(shown, r"\[#+\.+\] 1/10 +\d+:\d\d left +train rmse \d")
        self.assertEqual(self.read("model.json"), quiet)


if __name__ == "__main__":
    unittest.main()
