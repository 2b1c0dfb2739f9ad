"""The command reads the models that releases wrote."""

import csv
import os
import subprocess
import unittest
from pathlib import Path

MODELS = Path(__file__).with_name("models")


def hedgerow(*words):
    return subprocess.run([os.environ["HEDGEROW"], *words], capture_output=True, text=True, check=True).stdout


class Compatibility(unittest.TestCase):
    def test_models_predict_as_they_did(self):
        for name in ("classes.ubj", "quantiles.json", "ranking.ubj", "regression.json", "survival.json"):
            expected = MODELS / f"{name}.expected"
            with self.subTest(expected.stem):
                found = hedgerow("predict", "--data", MODELS / "rows.csv", "--model", expected.with_suffix(""))
                self.assertEqual(*(list(csv.reader(text.splitlines())) for text in (found, expected.read_text())))

    def test_one_stopped_early_on_dates_takes_dates_and_predicts_by_its_best_round(self):
        found = hedgerow("predict", "--data", MODELS / "dates.csv", "--model", MODELS / "dates_stopped.json")
        self.assertEqual(found, (MODELS / "dates_stopped.json.expected").read_text())


if __name__ == "__main__":
    unittest.main()
