"""The command counts a classifier's classes, and holds rows out by itself."""

import json
import unittest

from support import TRAIN, CommandTest, noisy_rows

SOFTMAX = f"{TRAIN} objective=multi:softmax min_child_weight=0"
PREDICT = "predict --data train.csv --model model.json"


class Counting(CommandTest):
    def write_classes(self, classes, name="train.csv"):
        self.write_table(name, "x,y", [(at, one) for at, one in enumerate(classes)] * 3)

    def test_counted_classes_give_the_model_of_num_class(self):
        for classes in ([0, 1, 2], ["oak", "ash", "elm"]):
            self.write_classes(classes)
            self.assertEqual(self.model_of(SOFTMAX), self.model_of(f"{SOFTMAX} num_class=3"))
            self.assertIn(
                "mlogloss", self.run_command("cv --data train.csv --label y --folds 3 objective=multi:softprob").stdout
            )

    def test_any_whole_numbers_are_classes_in_every_later_use(self):
        self.write_classes([10, -1, 2])
        self.write("valid.csv", "x,y\n0,10\n2,2.0\n")
        self.assertIn("merror 0", self.run_command(f"{SOFTMAX} --valid valid.csv eval_metric=merror").stdout)
        self.assertEqual(json.loads(self.learner()["attributes"]["class_names"]), [-1, 2, 10])
        self.assertEqual(self.run_command(PREDICT).stdout.split()[:3], ["10", "-1", "2"])
        whole = self.model_of(f"{SOFTMAX} num_round=4")
        self.run_command(f"{SOFTMAX} num_round=2")
        self.write_array("y.npy", [[10], [-1], [2]] * 3)
        continued = "train --data train.csv --label y.npy --model model.json --from model.json min_child_weight=0"
        self.assertEqual(self.model_of(f"{continued} num_round=2"), whole)

    def test_labels_that_are_no_classes_are_refused(self):
        self.write_classes([0, 1, 2.5])
        self.assert_refused(SOFTMAX, "the label 2.5 cannot be a class")
        self.write_classes([3, 3])
        self.assert_refused(SOFTMAX, 'every label is the class "3"')
        self.write_classes([1, 2, 3])
        self.write_classes([1, 0], "valid.csv")
        self.assert_refused(f"{SOFTMAX} --valid valid.csv", "valid.csv: the model has no class 0")


class HoldingOut(CommandTest):
    def test_a_fraction_of_the_rows_stops_training(self):
        self.write_table("train.csv", "a,b,y", noisy_rows(400))
        line = f"{TRAIN} validation_fraction=0.25 early_stopping_rounds=3 num_round=200"
        self.assertIn("held_out", self.run_command(line).stdout)
        patient = self.rounds()
        self.assertLess(patient, 50)
        self.run_command(f"{line} early_stopping_tolerance=2")
        self.assertLess(self.rounds(), patient)
        self.assert_refused(f"{TRAIN} validation_fraction=1", "validation_fraction=1 is out of range")


if __name__ == "__main__":
    unittest.main()
