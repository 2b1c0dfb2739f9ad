"""Model files beside XGBoost 3.5, Treelite and shap, which must be installed.

HEDGEROW names the program, which has convert_model beside it. XGBOOST_MODELS may name a folder of further models, each
as NAME/model.json and NAME/model.ubj.
"""

import json
import os
import re
import subprocess
import unittest
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import shap
import treelite
import xgboost
from objectives_test import CASES, ROWS, make_columns
from support import PROGRAM, CommandTest

FORMATS = ["json", "ubj"]
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
GROUPS = np.arange(ROWS) // 20
SAMPLE = {"real": "", "binary": "objective=binary:logistic", "class": "objective=multi:softprob num_class=3"}
VECTOR = {"multi_strategy": "multi_output_tree"}

# The kind of labels, how many columns of them, and parameters that leave something rare in the file.
THEIR_MODELS = [
    ("real", 1, {"booster": "dart", "rate_drop": 0.5, "one_drop": 1}),
    ("real", 1, {"tree_method": "exact", "gamma": 20, "max_depth": 5}),
    ("real", 1, {"grow_policy": "lossguide", "max_leaves": 9, "max_depth": 0, "base_score": 2}),
    ("real", 3, VECTOR),
    ("real", 2, VECTOR | {"grow_policy": "lossguide", "max_leaves": 9, "max_depth": 0, "num_parallel_tree": 4}),
    ("class", 1, VECTOR | {"objective": "multi:softprob", "num_class": 3}),
    ("class", 1, {"objective": "multi:softmax", "num_class": 3, "num_parallel_tree": 2}),
    ("binary", 1, {"objective": "rank:ndcg", "lambdarank_unbiased": 1, "lambdarank_bias_norm": 2}),
]


def frame_of(x, **names):
    """The first column becomes categories, once for each list of names."""
    frame = pd.DataFrame({"b": x[:, 1], "count": x[:, 2].astype(int), "flag": x[:, 2] > 5})
    for shift, (column, levels) in enumerate(names.items()):
        frame[column] = pd.Categorical.from_codes((x[:, 0].astype(int) + shift) % len(levels), levels)
    return frame


def strict(text):
    def refuse(token):
        raise ValueError(f"{token} is not JSON")

    return json.loads(text, parse_constant=refuse, parse_float=np.float32)


def learner_in(path):
    """All that XGBoost finds in a file of either format."""
    return json.loads(xgboost.Booster(model_file=path).save_raw("json"), parse_float=np.float32)["learner"]


def without_fillers(learner):
    """Older versions have another filler for a categorical split's threshold, and say that a scalar has size 0."""
    for tree in learner["gradient_booster"]["model"]["trees"]:
        tree["tree_param"]["size_leaf_vector"] = max(tree["tree_param"]["size_leaf_vector"], "1")
        for node in tree["categories_nodes"]:
            tree["split_conditions"][node] = None
    return learner


def without_older_keys(learner):
    """We also write what earlier versions need. The base scores become numbers, since their spellings differ."""
    if not learner["objective"]["name"].startswith(("binary:logi", "reg:logistic")):
        learner["objective"].pop("reg_loss_param", None)
    for names in learner["gradient_booster"]["model"]["cats"]["enc"]:
        if "utf8_bytes" in names:
            names.pop("values", None)
    shape = learner["learner_model_param"]
    return learner | {"learner_model_param": shape | {"base_score": strict(shape["base_score"])}}


class ModelFiles(CommandTest):
    maxDiff = 2000

    def convert(self, source, extension):
        target = self.folder / f"converted.{extension}"
        subprocess.run([PROGRAM.with_name("convert_model"), self.folder / source, target], check=True)
        return target

    def save_theirs(self, booster):
        for extension in FORMATS:
            booster.save_model(self.folder / f"model.{extension}")

    def assert_nothing_is_lost(self, folder):
        """Between any two formats, as XGBoost sees it and, for its own version, as a strict parser does."""
        expected, results = without_fillers(learner_in(folder / "model.json")), {}
        for source, target in product(FORMATS, FORMATS):
            ours = self.convert(folder / f"model.{source}", target)
            self.assertEqual(without_fillers(learner_in(ours)), expected, f"from {source} to {target}")
            self.assertEqual(results.setdefault(target, ours.read_bytes()), ours.read_bytes())
        ours, theirs = strict(results["json"]), json.loads((folder / "model.json").read_bytes(), parse_float=np.float32)
        if theirs["version"] >= [3, 5]:
            self.assertEqual(without_older_keys(ours["learner"]), without_older_keys(theirs["learner"]))

    def assert_same_outputs(self, booster, data, kinds=("output_margin", "pred_leaf", "pred_contribs")):
        for extension, kind in product(FORMATS, kinds):
            loaded = xgboost.Booster(model_file=self.folder / f"converted.{extension}")
            np.testing.assert_array_equal(loaded.predict(data, **{kind: True}), booster.predict(data, **{kind: True}))

    def save_arrays(self, columns):
        for name, values in columns.items():
            np.save(self.folder / f"{name}.npy", values)

    def predict(self, model, data="x.npy", output="value"):
        self.run_command(f"predict --data {data} --model {model} --output {output} --out out.npy")
        return np.load(self.folder / "out.npy").ravel()

    def test_every_objective_loads_in_xgboost_from_both_formats(self):
        cases = {objective: (kind, parameters) for objective, kind, parameters, _ in reversed(CASES)}
        cases |= {f"rank:{name}": ("binary", {}) for name in ("ndcg", "map", "pairwise")}
        self.assertEqual(len(cases), 22)
        for (objective, (kind, parameters)), extension in product(cases.items(), FORMATS):
            with self.subTest(objective, format=extension):
                columns, model = make_columns(kind, 1) | {"group": GROUPS}, f"ours.{extension}"
                self.save_arrays(columns)
                words = [f"{name}={value}" for name, value in (parameters | {"objective": objective}).items()]
                words += ["--group group.npy"] * objective.startswith("rank:")
                words += ["--label-upper upper.npy"] * (kind == "interval")
                self.run_command(f"train --data x.npy --label y.npy --model {model} num_round=2 {' '.join(words)}")
                theirs = xgboost.Booster(model_file=self.folder / model).predict(xgboost.DMatrix(columns["x"]))
                np.testing.assert_allclose(theirs.ravel(), self.predict(model), rtol=1e-6, atol=1e-6)

    def test_loading_and_saving_loses_nothing(self):
        for kind, targets, parameters in THEIR_MODELS:
            with self.subTest(parameters):
                columns = make_columns(kind, targets)
                groups = GROUPS if "lambdarank_unbiased" in parameters else None
                data = xgboost.DMatrix(columns["x"], columns["y"], qid=groups, feature_names=["a", "Å", 'c"\\'])
                booster = xgboost.train({"max_depth": 3} | parameters, data, 3)
                booster.set_attr(note='one\ttwo\r\n"three"')
                self.save_theirs(booster)
                self.assert_nothing_is_lost(self.folder)
                self.assert_same_outputs(booster, data)

    def test_their_models_predict_explain_and_continue_as_in_xgboost(self):
        kinds = {
            "margin": "output_margin",
            "leaf": "pred_leaf",
            "contribs": "pred_contribs",
            "interactions": "pred_interactions",
        }
        for kind, targets, parameters in THEIR_MODELS[:-1]:
            with self.subTest(parameters):
                columns = make_columns(kind, targets)
                self.save_arrays(columns)
                data = xgboost.DMatrix(columns["x"], columns["y"])
                booster = xgboost.train({"max_depth": 3} | parameters, data, 3)
                self.save_theirs(booster)
                for ours, theirs in kinds.items():
                    expected = booster.predict(data, **{theirs: True}).ravel()
                    np.testing.assert_allclose(
                        self.predict("model.ubj", output=ours), expected, atol=1e-5, err_msg=ours
                    )

                # A further round is a first one from the model's margins.
                np.save(self.folder / "start.npy", booster.predict(data, output_margin=True))
                train = "train --data x.npy --label y.npy num_round=1 max_depth=2 num_parallel_tree=1"
                objective = [f"{name}={parameters[name]}" for name in ("objective", "num_class") if name in parameters]
                self.run_command(f"{train} --model more.json --from model.json")
                self.run_command(f"{train} --model one.json --base-margin start.npy {' '.join(objective)}")
                expected = self.predict("one.json", "x.npy --base-margin start.npy", "margin")
                np.testing.assert_allclose(self.predict("more.json", output="margin"), expected, atol=1e-5)

    def test_inspect_shows_weights_and_vector_leaves(self):
        for kind, targets, parameters in (THEIR_MODELS[0], THEIR_MODELS[3]):
            columns = make_columns(kind, targets)
            self.save_theirs(
                xgboost.train({"max_depth": 1} | parameters, xgboost.DMatrix(columns["x"], columns["y"]), 2)
            )
            model = learner_in(self.folder / "model.json")["gradient_booster"]["model"]
            text = self.run_command("inspect --model model.ubj --tree 1").stdout
            shown = re.search(r"multiplied by (\S+)" if targets == 1 else r"\[1\] leaf \[(.*?)\]", text)[1]
            expected = model["weight_drop"][1:] if targets == 1 else model["trees"][1]["leaf_weights"][:targets]
            self.assertEqual([np.float32(number) for number in shown.split(",")], expected)

    @unittest.skipUnless(os.environ.get("XGBOOST_MODELS"), "XGBOOST_MODELS names no folder")
    def test_further_models_lose_nothing(self):
        models = sorted(Path(os.environ["XGBOOST_MODELS"]).resolve().glob("*/model.json"))
        self.assertTrue(models)
        for model in models:
            with self.subTest(model.parent.name):
                self.assert_nothing_is_lost(model.parent)

    def test_categories_keep_their_types_even_through_more_training(self):
        columns = make_columns("real", 1)
        names = {"town": ["Lima", "Århus", "a,b", "007"]}
        for name in INTEGERS:
            limits = np.iinfo(name)
            names[name] = np.array([min(limits.max, 2**63 - 1), 7, limits.min, 100, 12], name)
        frame = frame_of(columns["x"], **names)
        data = xgboost.DMatrix(frame, columns["y"], enable_categorical=True)
        booster = xgboost.train({"max_depth": 3, "colsample_bynode": 0.5}, data, 3)
        self.save_theirs(booster)
        self.assert_nothing_is_lost(self.folder)
        self.assert_same_outputs(booster, data)

        frame.astype({"flag": int}).assign(y=columns["y"]).to_csv(self.folder / "train.csv", index=False)
        for extension in FORMATS:
            more = f"more.{extension}"
            self.run_command(f"train --data train.csv --label y --from model.ubj --model {more} num_round=2")
            loaded = xgboost.Booster(model_file=self.folder / more)
            self.assertEqual((loaded.num_boosted_rounds(), loaded.feature_types), (5, booster.feature_types))
            np.testing.assert_allclose(loaded.predict(data), self.predict(more, "train.csv"), atol=1e-6)

    def test_models_of_degenerate_labels_predict_as_in_xgboost(self):
        x, rare = np.arange(50_000, dtype=np.float32)[:, np.newaxis], np.arange(50_000) % 10_000 > 0
        self.save_arrays({"x": x, "y": np.zeros(len(x))})
        for parameters, labels in (
            ({"objective": "binary:logistic"}, rare),
            ({"objective": "binary:logistic"}, np.ones(len(x))),
            ({"objective": "multi:softprob", "num_class": 1}, np.zeros(len(x))),
            ({"objective": "count:poisson"}, np.zeros(len(x))),
        ):
            with self.subTest(parameters):
                booster = xgboost.train(parameters, xgboost.DMatrix(x, labels), 1)
                self.save_theirs(booster)
                for kind in ("margin", "value"):
                    expected = booster.inplace_predict(x, predict_type=kind).ravel()
                    np.testing.assert_allclose(self.predict("model.ubj", output=kind), expected, rtol=1e-6)
        older = json.loads(self.read("model.json")) | {"version": [3, 4, 2]}
        older["learner"]["learner_model_param"]["base_score"] = "[0E0]"
        self.write("older.json", json.dumps(older))
        self.assert_refused("train --data x.npy --label y.npy --from older.json --model more.json", "base_score is 0")

    def test_classes_stay_classes_under_a_custom_objective(self):
        data = xgboost.DMatrix(np.eye(3), [0, 1, 2])
        self.save_theirs(xgboost.train({"num_class": 3}, data, 1, obj=lambda *_: (np.eye(3), np.ones((3, 3)))))
        self.assert_nothing_is_lost(self.folder)

    def test_a_category_that_no_cell_can_match_is_named(self):
        frame = pd.DataFrame({"town": pd.Categorical([" a", "a"])})
        self.save_theirs(xgboost.train({}, xgboost.DMatrix(frame, [0, 1], enable_categorical=True), 1))
        frame.to_csv(self.folder / "new.csv", index=False)
        self.assertIn("category ' a' of", self.run_command("predict --data new.csv --model model.ubj").stderr)

    def test_a_debiased_model_is_continued_and_goes_back(self):
        columns = make_columns("binary", 1) | {"group": GROUPS}
        self.save_arrays(columns)
        self.save_theirs(xgboost.train(THEIR_MODELS[-1][2], xgboost.DMatrix(columns["x"], columns["y"], qid=GROUPS), 1))
        train = "train --data x.npy --label y.npy --group group.npy --from model.json --model more.json"
        self.run_command(f"{train} num_round=2")
        self.assertEqual(self.learner("more.json")["objective"]["lambdarank_param"]["lambdarank_bias_norm"], "2")
        theirs = xgboost.Booster(model_file=self.folder / "more.json")
        self.assertEqual(theirs.num_boosted_rounds(), 3)
        self.assertEqual(
            json.loads(theirs.save_config())["learner"]["objective"]["lambdarank_param"]["lambdarank_unbiased"], "1"
        )

    def test_infinite_thresholds_become_finite_and_send_rows_the_same_way(self):
        largest = np.finfo(np.float32).max
        data = xgboost.DMatrix(np.array([[-largest], [0], [largest], [np.nan]], np.float32), [1, 1, 5, 5])
        document = json.loads(xgboost.train({"max_depth": 1}, data, 1).save_raw("json"))
        tree = document["learner"]["gradient_booster"]["model"]["trees"][0]
        for tree["split_conditions"][0], tree["default_left"][0] in product([-np.inf, np.inf], [0, 1]):
            self.write("model.json", json.dumps(document))
            for extension in FORMATS:
                self.convert("model.json", extension)
            strict(self.read("converted.json"))
            self.assert_same_outputs(xgboost.Booster(model_file=self.folder / "model.json"), data, ["output_margin"])

    def test_text_stays_the_same_text(self):
        booster = xgboost.train({}, xgboost.DMatrix(np.eye(2), [0, 1]), 1)
        texts = {"path": "C:\\users\\new", "nested": json.dumps("Å"), "ü\n": "/\x7f\u2028😀\\"}
        booster.set_attr(**texts)
        self.save_theirs(booster)
        for source, target in product(FORMATS, FORMATS):
            self.assertEqual(xgboost.Booster(model_file=self.convert(f"model.{source}", target)).attributes(), texts)
        self.assertEqual(strict(self.read("converted.json"))["learner"]["attributes"], texts)

        self.write("train.csv", "a\x01b,y\n0,1\n1,2\n")
        train = "train --data train.csv --label y --model ours"
        self.assert_refused(f"{train}.ubj --checkpoint ours.json num_round=0", "control character")
        self.run_command(f"{train}.ubj")
        self.assertEqual(xgboost.Booster(model_file=self.folder / "ours.ubj").feature_names, ["a\x01b"])

    def test_a_linear_model_is_refused(self):
        self.save_theirs(xgboost.train({"booster": "gblinear"}, xgboost.DMatrix(np.eye(2), [0, 1]), 1))
        for extension in FORMATS:
            self.assert_refused(f"predict --data train.csv --model model.{extension}", "gblinear, which has no trees")

    def train_sample(self, kind, model, categorical):
        """Returns the rows, with codes for categories."""
        columns = make_columns(kind, 1)
        frame = frame_of(columns["x"], town=list("abcdefghijkl")).drop(columns="flag")
        codes = frame.assign(town=frame["town"].cat.codes)
        (frame if categorical else codes).assign(y=columns["y"]).to_csv(self.folder / "train.csv", index=False)
        self.run_command(f"train --data train.csv --label y --model {model} num_round=3 max_depth=3 {SAMPLE[kind]}")
        first_tree = learner_in(self.folder / model)["gradient_booster"]["model"]["trees"][0]
        self.assertEqual(bool(first_tree["categories"]), categorical)
        return codes.to_numpy(np.float32)

    def test_treelite_predicts_the_same(self):
        for kind, extension, categorical in product(SAMPLE, FORMATS, [False, True]):
            with self.subTest(kind, format=extension, categorical=categorical):
                rows = self.train_sample(kind, "ours.json", categorical)
                document = json.loads(self.read("ours.json"))
                # Treelite refuses names, whoever wrote them.
                del document["learner"]["gradient_booster"]["model"]["cats"]
                self.write("nameless.json", json.dumps(document))
                model = treelite.frontend.load_xgboost_model(self.convert("nameless.json", extension))
                ours = self.predict("ours.json", "train.csv")
                np.testing.assert_allclose(treelite.gtil.predict(model, rows).ravel(), ours, atol=1e-6)

    def test_an_early_stopped_model_is_its_best_round_to_every_reader(self):
        columns = make_columns("real", 1)
        self.save_arrays({"x": columns["x"][:300], "y": columns["y"][:300]})
        self.save_arrays({"held": columns["x"][300:], "truth": columns["y"][300:]})
        watch = "--valid held.npy --valid-label truth.npy early_stopping_rounds=20 num_round=500"
        self.run_command(f"train --data x.npy --label y.npy --model model.json {watch}")
        booster = xgboost.Booster(model_file=self.folder / "model.json")
        compiled = treelite.frontend.load_xgboost_model(self.folder / "model.json")
        for predictions in (
            self.predict("model.json", "held.npy"),
            booster.inplace_predict(columns["x"][300:]),
            treelite.gtil.predict(compiled, columns["x"][300:]),
        ):
            error = np.sqrt(np.mean((predictions.ravel() - columns["y"][300:].ravel()) ** 2))
            self.assertAlmostEqual(error, booster.best_score, places=5)

    def test_the_shap_package_explains_our_margins(self):
        for kind, extension, categorical in product(SAMPLE, FORMATS, [False, True]):
            with self.subTest(kind, format=extension, categorical=categorical):
                model = f"ours.{extension}"
                rows = self.train_sample(kind, model, categorical)
                booster = xgboost.Booster(model_file=self.folder / model)
                data = xgboost.DMatrix(rows, feature_names=booster.feature_names, feature_types=booster.feature_types)
                # Given rows to compare with, shap walks the trees itself, but only those without categories.
                explainer = shap.TreeExplainer(booster, None if categorical else rows[:20])
                values = explainer.shap_values(data if categorical else rows)
                margins = values.sum(axis=1) + explainer.expected_value
                np.testing.assert_allclose(margins.ravel(), self.predict(model, "train.csv", "margin"), atol=1e-5)


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # XGBoost warns of the old forms that these tests are about
