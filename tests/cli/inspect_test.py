"""`hedgerow inspect`, on models that are small enough to follow by hand."""

import json
import re
import resource
import shutil
import subprocess
import unittest
from itertools import accumulate
from xml.etree import ElementTree

from support import PROGRAM, STUMP, TRAIN, CommandTest

INSPECT = "inspect --model model.json"

# Each name, and how it is shown.
NAMES = {
    "Århus": "Århus",
    "東京": "東京",
    "": '""',
    "a, b": '"a, b"',
    "#1": '"#1"',
    '"]; evil [label="': r'"\"]; evil [label=\""',
    "\\N\\": r'"\\N\\"',
    "two\nlines\r\t\0": r'"two\nlines\x0d\t\x00"',
    "<b>&lt;&#10;&</b>": '"<b>&lt;&#10;&</b>"',
    "\x1b[2J\x9b\x7f": r'"\x1b[2J\u009b\x7f"',
    "\u202eright\uffff": r'"\u202eright\uffff"',
    "soft\xadtag\U000e0041": r'"soft\u00adtag\U000e0041"',
    "é" * 20000: "é" * 100 + "...",
}


def split(feature, test, left, right, missing_left=False, gain=1.0, cover=2.0):
    """`test` is a threshold, or a list of the codes that go right."""
    codes = test if isinstance(test, list) else []
    return {
        "left_children": left,
        "right_children": right,
        "split_indices": feature,
        "split_conditions": 0.0 if codes else test,
        "default_left": int(missing_left),
        "split_type": int(bool(codes)),
        "base_weights": 0.0,
        "loss_changes": gain,
        "sum_hessian": cover,
        "codes": codes,
    }


def leaf(value):
    return split(0, value, -1, -1, gain=0.0, cover=1.0)


def stump(feature, test=0.5, **statistics):
    return [split(feature, test, 1, 2, **statistics), leaf(-1.0), leaf(1.0)]


def tree_document(number, nodes):
    document = {key: [node[key] for node in nodes] for key in nodes[0]}
    sets = {at: codes for at, codes in enumerate(document.pop("codes")) if codes}
    sizes = [len(codes) for codes in sets.values()]
    return document | {
        "id": number,
        "tree_param": {"num_nodes": str(len(nodes)), "size_leaf_vector": "1"},
        "categories": [code for codes in sets.values() for code in codes],
        "categories_nodes": list(sets),
        "categories_sizes": sizes,
        "categories_segments": [0, *accumulate(sizes)][:-1],
    }


def names_document(names):
    """A lone surrogate in a name stands for a byte that is not UTF-8."""
    encoded = [name.encode(errors="surrogateescape") for name in names]
    offsets = [0, *accumulate(map(len, encoded))] if names else []
    return {"offsets": offsets, "values": memoryview(b"".join(encoded)).cast("b").tolist()}


class Inspect(CommandTest):
    def write_model(self, trees, features=2, names=(), categories=(), **attributes):
        model = {
            "gbtree_model_param": {"num_trees": str(len(trees))},
            "tree_info": [0] * len(trees),
            "trees": [tree_document(number, nodes) for number, nodes in enumerate(trees)],
            "cats": {"enc": [names_document(levels) for levels in categories]},
        }
        learner = {
            "attributes": attributes,
            "feature_names": list(names),
            "learner_model_param": {"base_score": "[5E-1]", "num_class": "0", "num_feature": str(features)},
            "objective": {"name": "reg:absoluteerror"},
            "gradient_booster": {"name": "gbtree", "model": model},
        }
        self.write("model.json", json.dumps({"learner": learner}))

    def write_cities(self):
        """The first tree's siblings are apart, and its node 2 is one that the root does not reach."""
        first = [
            split(0, 30.5, 5, 1, missing_left=True, gain=9.0, cover=3.0),
            leaf(0.25),
            split(2, 0.0, 3, 4, gain=99.0),
            leaf(-1.5),
            leaf(2.0),
            split(1, [0, 2], 4, 3, missing_left=True, gain=4.0),
        ]
        cities = ["Lima", "Oslo", "New York"]
        self.write_model([first, stump(0, gain=3.0)], 3, ["age", "city", "spare"], [[], cities, []], owner="me")

    def lines(self, options=""):
        return self.run_command(f"{INSPECT} {options}").stdout.splitlines()

    def test_the_summary_counts_what_the_roots_reach(self):
        self.write_cities()
        expected = [
            "Objective    reg:absoluteerror",
            "Features     3: age, city, spare",
            "Categorical  1: city (3 levels)",
            "Outputs      1",
            "Base score   0.5",
            "Rounds       2",
            "Trees        2",
            "Leaves       5, at most 3 in a tree",
            "Depth        2 at most, 1.4 for the average leaf",
            "Attributes   owner=me",
            "",
            "Feature                    Share  Gain  Cover  Splits  Mean gain  Mean cover",
            "age      ████████████████  75.0%    12      5       2          6         2.5",
            "city     █████▍            25.0%     4      2       1          4           2",
            "In no split: 1 feature.",
        ]
        self.assertEqual(self.lines(), expected)

    def test_a_tree_as_text(self):
        self.write_cities()
        expected = [
            "Tree 0: round 1 of 2",
            "",
            "[0] age < 30.5  (gain 9, cover 3)",
            '├─ yes or missing: [5] city in {Lima, "New York"}  (gain 4, cover 2)',
            "│  ├─ yes: [3] leaf -1.5  (cover 1)",
            "│  └─ no or missing: [4] leaf 2  (cover 1)",
            "└─ no: [1] leaf 0.25  (cover 1)",
        ]
        self.assertEqual(self.lines("--tree 0"), expected)

        self.write("rows.csv", "age,city,spare\n1,Lima,0\n1,Oslo,0\n,,0\n30.5,Lima,0\n")
        leaves = self.run_command("predict --model model.json --data rows.csv --output leaf").stdout.split()
        self.assertEqual([row.split(",")[0] for row in leaves], ["3", "4", "4", "1"])

    def test_a_tree_for_graphviz(self):
        self.write_cities()
        dot = "\n".join(self.lines("--dot"))
        self.assertIn(r'5 [label="[5] city in {Lima, \"New York\"}\ngain 4, cover 2"]', dot)
        edges = [("0", "5", "yes or missing"), ("5", "3", "yes"), ("5", "4", "no or missing"), ("0", "1", "no")]
        self.assertEqual(re.findall(r'(\d) -> (\d) \[label=" (.*)"\]', dot), edges)
        self.assertIn('label="Tree 1: round 2 of 2"', self.lines("--dot --tree 1")[1])

    def test_a_trained_model_shows_its_classes_and_parameters(self):
        self.write("train.csv", "a,y\n0,cat\n1,dog\n2,sea lion\n")
        self.run_command(f"{TRAIN} {STUMP} objective=multi:softprob num_class=3 num_round=2")
        self.assertIn('Classes      3: cat, dog, "sea lion"', self.lines())
        self.assertNotIn("class_names", "".join(self.lines()))
        self.assertEqual(self.lines("--tree 4")[0], "Tree 4: round 2 of 2, output 1 (dog)")

        self.write("train.csv", "a,y\n0,1\n1,2\n")
        self.run_command(f"{TRAIN} objective=reg:tweedie tweedie_variance_power=1.25")
        self.assertIn("Parameters   tweedie_variance_power=1.25", self.lines())

    def test_thresholds_and_leaves_keep_every_bit(self):
        self.write_model([[split(1, 1 + 2**-23, 1, 2), leaf(2.0**24 - 1), leaf(0.1)]])
        self.assertEqual(
            re.findall(r"(?:<|leaf) (\S+)", "".join(self.lines("--tree 0"))), ["1.0000001", "16777215", "0.1"]
        )

    def test_features_and_categories_without_names(self):
        self.write_model([stump(1, [3, 70])])
        self.assertEqual(self.lines()[1:3], ["Features     2, without names", "Categorical  1: f1"])
        self.assertIn("f1 in {#3, #70}", self.lines("--tree 0")[2])
        self.write_model([stump(1, [0, 1])], categories=[[], ["only"]])
        self.assertIn("f1 in {only, #1}", self.lines("--tree 0")[2])

    def test_models_without_splits_or_trees(self):
        self.write_model([[leaf(3.0)]])
        self.assertIn("has no splits", self.lines()[-1])
        self.assertEqual(self.lines("--tree 0")[2:], ["[0] leaf 3  (cover 1)"])
        self.write_model([])
        self.assertIn("Trees        0", self.lines())
        self.assert_refused(f"{INSPECT} --dot", "model.json has no trees")

    def test_gains_that_are_not_positive_draw_no_bar(self):
        self.write_model([stump(0, gain=-5.0), stump(1, gain=0.0), stump(1, gain=0.0)])
        rows = [line.split()[:3] for line in self.lines()[-2:]]
        self.assertEqual(rows, [["f1", "0.0%", "0"], ["f0", "0.0%", "-5"]])

    def test_many_features_are_cut_to_the_top(self):
        self.write_model([stump(at, gain=at + 1.0) for at in range(24)], 24, [f"x{at}" for at in range(24)])
        self.assertTrue(self.lines()[1].endswith("x9 and 14 more"))
        self.assertEqual(self.lines()[-1], "Not shown: 4 features with 3.3% of the gain. --top 24 shows all.")
        self.assertEqual(
            [line.split()[0] for line in self.lines("--top 24")[-24:]], [f"x{23 - at}" for at in range(24)]
        )

    def test_a_huge_number_of_features_takes_no_memory(self):
        self.write_model([stump(2**29 - 1, [1])], features=2**29)
        self.assertEqual(self.lines()[-1], f"In no split: {2**29 - 1} features.")
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, 2**29)

    def test_a_long_set_is_whole_in_text_and_cut_for_graphviz(self):
        self.write_model([stump(0, list(range(5000)))])
        self.assertEqual(self.lines("--tree 0")[2].count("#"), 5000)
        self.assertIn("#11 and 4988 more}", "".join(self.lines("--dot")))

    def test_a_deep_tree_has_short_lines(self):
        depth = 5000
        chain = [node for at in range(0, 2 * depth, 2) for node in (split(0, 0.5, at + 2, at + 1), leaf(1.0))]
        self.write_model([[*chain, leaf(7.0)]])
        lines = self.lines("--tree 0")[2:]
        self.assertEqual(len(lines), 2 * depth + 1)
        self.assertLess(max(map(len, lines)), 170)
        self.assertEqual(lines[depth], "│  " * 32 + "under [9998], yes: [10000] leaf 7  (cover 1)")

    def test_names_stay_text(self):
        for name, shown in NAMES.items():
            with self.subTest(shown):
                self.write_model([stump(0, [0])], 1, [name], [[name]], note=name)
                self.assertIn(f"[0] {shown} in {{{shown}}}  (", self.lines("--tree 0")[2])
                summary = self.lines()
                self.assertEqual(summary[1], f"Features     1: {shown}")
                self.assertTrue(summary[-1].startswith(f"{shown} "))
                self.assertTrue(all(line.isprintable() for line in summary))

    def test_bytes_that_are_not_utf8_are_spelt_out(self):
        overlong, surrogate, too_high, cut = b"\xc0\x9b", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe6\x9d"
        for name in (b"\xff", b"\x9b", overlong, surrogate, too_high, cut, cut + b"x"):
            self.write_model([stump(0, [0])], 1, categories=[[name.decode(errors="surrogateescape")]])
            self.assertIn(f'{{"{name.decode(errors="backslashreplace")}"}}', self.lines("--tree 0")[2])

    def test_wide_letters_keep_the_columns(self):
        self.write_model([stump(0), stump(1)], names=["東京e\u0301", "Tokyo"])
        first, second = self.lines()[-2:]
        self.assertEqual(first.removeprefix("東京e\u0301"), second.removeprefix("Tokyo"))

    def test_joiners_are_spelling_and_take_no_room(self):
        self.write_model([stump(0), stump(1)], names=["To\u200ckyo", "Tokyo"])
        first, second = self.lines()[-2:]
        self.assertEqual(first.removeprefix("To\u200ckyo"), second.removeprefix("Tokyo"))

    def test_names_are_escaped_for_graphviz(self):
        self.write_model([stump(0)], 1, ['&lt;"\\N'])
        self.assertIn(r'[label="[0] \"&amp;lt;\\\"\\\\N\" < 0.5\n', "".join(self.lines("--dot")))

    @unittest.skipUnless(shutil.which("dot"), "Graphviz is not installed")
    def test_graphviz_draws_names_as_the_text_shows_them(self):
        for name, shown in NAMES.items():
            with self.subTest(shown):
                self.write_model([stump(0)], 1, [name])
                dot = subprocess.check_output([PROGRAM, *INSPECT.split(), "--dot"], cwd=self.folder)
                picture = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg"], input=dot))
                nodes = picture.findall(".//*[@class='node']")
                self.assertEqual(len(nodes), 3)
                self.assertEqual(nodes[0].find("{*}text").text, f"[0] {shown} < 0.5")

    def test_refusals(self):
        self.write_cities()
        self.assert_refused(f"{INSPECT} --tree 2", "model.json has no tree 2: give --tree a number from 0 to 1")
        self.assert_refused(f"{INSPECT} --tree -1", "0 or more")
        self.assert_refused(f"{INSPECT} --tree first", "first is out of range")
        self.assert_refused(f"{INSPECT} --top 0", "1 or more")
        self.assert_refused(f"{INSPECT} --top 3 --dot", "excludes")
        self.assert_refused("inspect --model absent.json", "absent.json")
        self.assert_refused("inspect", "--model")
        self.write_model([], names=["\x1b[2J"] * 2)
        self.assert_refused(INSPECT, r"the same name, '\x1b[2J'")


if __name__ == "__main__":
    unittest.main()
