"""`hedgerow cv`."""

import csv
import json
import math
import statistics
import unittest

from support import STUMP, CommandTest, noisy_rows

CV = "cv --data train.csv --label y"


def columns_of(done):
    reader = csv.DictReader(done.stdout.splitlines())
    rows = list(reader)
    return {name: [float(row[name]) for row in rows] for name in reader.fieldnames}


class CrossValidation(CommandTest):
    def test_each_fold_is_scored_by_the_mean_of_the_others(self):
        labels = (0, 3, 12)
        self.write_table("train.csv", "x,y", [(1, y) for y in labels])
        done = self.run_command(f"{CV} --folds 3 {STUMP} base_score=0")
        errors = [abs(y - (sum(labels) - y) / 2) for y in labels]
        table = columns_of(done)
        self.assertEqual(list(table), ["round", "rmse_mean", "rmse_deviation"])
        self.assertAlmostEqual(table["rmse_mean"][0], statistics.mean(errors), places=3)
        self.assertAlmostEqual(table["rmse_deviation"][0], statistics.pstdev(errors), places=3)
        self.assertIn("3 rows into 3 folds at random", done.stderr)

    def test_a_group_is_never_scored_by_a_model_that_saw_it(self):
        self.write_table(
            "train.csv", "x,q,y", [(x, name, 8 * x) for x, name in enumerate(("cats", "dogs")) for _ in range(20)]
        )
        grouped = self.run_command(f"{CV} --folds 2 --group q {STUMP}")
        self.assertIn("by whole groups", grouped.stderr)
        self.assertAlmostEqual(columns_of(grouped)["rmse_mean"][0], 8, places=3)
        mixed = self.run_command(f"{CV} --folds 2 --ignore q {STUMP}")
        self.assertAlmostEqual(columns_of(mixed)["rmse_mean"][0], 0, places=3)

    def test_each_fold_of_a_classifier_has_its_share_of_each_class(self):
        self.write_table("train.csv", "x,y", [(1, "rare")] * 4 + [(1, "usual")] * 12)
        done = self.run_command(
            f"{CV} --folds 4 objective=binary:logistic eval_metric=rmse eval_metric=logloss num_round=1"
        )
        self.assertIn("stratified", done.stderr)
        table = columns_of(done)
        self.assertAlmostEqual(table["logloss_mean"][0], -0.25 * math.log(0.25) - 0.75 * math.log(0.75), places=3)
        self.assertAlmostEqual(table["rmse_deviation"][0], 0, places=5)

    def test_groups_deal_a_classifiers_folds_and_leave_its_auc_as_it_is(self):
        self.write_table("train.csv", "x,q,y", [(n % 2, n // 20, n % 2) for n in range(80)])
        line = f"{CV} objective=binary:logistic eval_metric=auc num_round=1"
        self.assertEqual(columns_of(self.run_command(f"{line} --folds 2 --group q"))["auc_mean"], [1])
        self.assert_refused(f"{line} --folds 50", "use fewer")

    def test_the_seed_deals_the_rows(self):
        self.write_table("train.csv", "a,b,y", noisy_rows(60))
        first, again, other = (self.run_command(f"{CV} --folds 3 seed={seed}").stdout for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_the_table_the_report_and_the_best_round_agree(self):
        self.write_table("train.csv", "a,b,y", noisy_rows(120))
        done = self.run_command(f"{CV} --folds 3 --report report.json num_round=500 early_stopping_rounds=2")
        table, report = columns_of(done), json.loads(self.read("report.json"))
        best = table["rmse_mean"].index(min(table["rmse_mean"])) + 1
        self.assertEqual(table["round"], list(range(1, best + 3)))
        self.assertRegex(done.stderr, f"Stopped early.*best round is {best},.*num_round={best}\n")
        self.assertEqual(report["metrics"], {"valid": {"rmse": table["rmse_mean"]}})
        self.assertEqual(report["deviations"], {"valid": {"rmse": table["rmse_deviation"]}})
        self.assertEqual(report["best_num_round"], best)

    def test_refusals(self):
        self.assert_refused(f"{CV} --folds 1", "--folds")
        self.assert_refused(f"{CV} --folds 5", "train.csv")
        self.assert_refused(f"{CV} --folds 2 --report train.csv", "something else")
        self.assert_refused("cv --data train.csv --folds 2", "--label")


if __name__ == "__main__":
    unittest.main()
