"""The stages that parameters choose, and the report of their times."""

import json
import random
import statistics
import unittest

from support import TRAIN, CommandTest, noisy_rows


def rules_by_level(tree):
    """For each depth, the set of rules that its splits have."""
    levels, nodes = [], [0]
    while splits := [node for node in nodes if tree["left_children"][node] >= 0]:
        levels.append({(tree["split_indices"][node], tree["split_conditions"][node]) for node in splits})
        nodes = [tree[side][node] for node in splits for side in ("left_children", "right_children")]
    return levels


class Stages(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_table("train.csv", "a,b,y", noisy_rows(2000))

    def trees(self, name="model.json"):
        return self.learner(name)["gradient_booster"]["model"]["trees"]

    def predictions(self, data="train.csv"):
        lines = self.run_command(f"predict --data {data} --model model.json").stdout.split()
        return [float(line) for line in lines if line[-1].isdigit()]

    def test_a_symmetric_level_has_one_rule(self):
        self.run_command(f"{TRAIN} grow_policy=symmetric max_depth=4")
        for tree in self.trees():
            self.assertEqual([len(rules) for rules in rules_by_level(tree)], [1] * 4)
        self.assert_refused(f"{TRAIN} grow_policy=symmetric max_leaves=5", "use max_depth")

    def test_extra_trees_follow_the_seed_and_not_the_threads(self):
        first = self.model_of(f"{TRAIN} extra_trees=true seed=1 nthread=1")
        self.assertEqual(first, self.model_of(f"{TRAIN} extra_trees=true seed=1 nthread=3"))
        trees = self.trees()
        self.run_command(f"{TRAIN} extra_trees=true seed=2")
        self.assertNotEqual(trees, self.trees())

    def test_dropout_resumes_from_a_file(self):
        dropping = f"{TRAIN} booster=dart rate_drop=0.3 sample_type=weighted"
        whole = self.model_of(f"{dropping} num_round=9")
        self.assertLess(min(self.learner("model.json")["gradient_booster"]["model"]["weight_drop"]), 0.5)
        self.run_command(f"{dropping} num_round=5")
        self.assertEqual(self.model_of(f"{dropping} num_round=4 --from model.json"), whole)
        self.assert_refused(f"{TRAIN} normalize_type=all", "tree, forest")

    def test_one_tree_fits_several_quantiles_and_keeps_to_a_least_leaf(self):
        quantiles = "objective=reg:quantileerror quantile_alpha=[0.1,0.5,0.9] multi_strategy=multi_output_tree"
        self.run_command(f"{TRAIN} {quantiles} num_round=4 min_data_in_leaf=400")
        self.assertEqual([tree["tree_param"]["size_leaf_vector"] for tree in self.trees()], ["3"] * 4)
        for tree in self.trees():
            self.assertIn(tree["left_children"].count(-1), (3, 4, 5))
        self.assert_refused(f"{TRAIN} {quantiles} extra_trees=true", "extra_trees is not supported")

    def test_exact_leaves_are_medians(self):
        draw = random.Random(0)
        labels = [[draw.randrange(1000) ** 2 / 1024 + 5000 * side for _ in range(101)] for side in (0, 1)]
        self.write_table("train.csv", "a,y", [(side, y) for side in (0, 1) for y in labels[side]])
        self.run_command(f"{TRAIN} objective=reg:absoluteerror leaf_estimation_method=exact num_round=1 eta=1")
        found = self.predictions()
        for prediction, side in zip((found[0], found[-1]), labels, strict=True):
            self.assertAlmostEqual(prediction, statistics.median(side), delta=1e-2)
        self.assert_refused(f"{TRAIN} leaf_estimation_method=exact", "reg:absoluteerror")

    def test_a_refit_keeps_the_splits_and_follows_the_new_labels(self):
        self.run_command(f"{TRAIN} max_depth=3")
        trees, before = self.trees(), self.predictions()
        self.write_table("doubled.csv", "a,b,y", [(a, b, 2 * y) for a, b, y in noisy_rows(2000)])
        done = self.run_command(
            "train --data doubled.csv --label y --from model.json --model model.json updater=refresh"
        )
        self.assertIn("Refitted 10 rounds", done.stderr)
        self.assertEqual([*map(rules_by_level, self.trees())], [*map(rules_by_level, trees)])
        for old, new in zip(before, self.predictions(), strict=True):
            self.assertAlmostEqual(new, 2 * old, delta=1e-2)

    def test_a_refit_needs_a_model_and_no_checkpoint(self):
        self.assert_refused(f"{TRAIN} process_type=update", "--from")
        self.run_command(TRAIN)
        self.assert_refused(f"{TRAIN} --from model.json --checkpoint c.json process_type=update", "--checkpoint")
        self.assert_refused("cv --data train.csv --label y process_type=update", "process_type")

    def test_the_report_has_each_stage(self):
        self.run_command(f"{TRAIN} --valid train.csv --report report.json extra_trees=true")  # which never fuses
        seconds = json.loads(self.read("report.json"))["stage_seconds"]
        for stage in ("gradients", "quantising", "histograms", "splits", "partition", "leaves", "scoring"):
            self.assertGreater(seconds[stage], 0, stage)


if __name__ == "__main__":
    unittest.main()
