"""The manual's Python runs as it is shown, from top to bottom."""

import re
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from support import frame

matplotlib.use("agg")


def rows(count, seed):
    X, amounts = frame(count)
    X = X.assign(city=X.colour.astype(object), day=pd.Timestamp(0) + X["count"] * pd.Timedelta("9D"))
    noisy = amounts + np.random.default_rng(seed).normal(size=count)
    return X, np.where(noisy > np.median(amounts), "yes", "no"), amounts


def run(page, names):
    for block in re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / page).read_text(), re.DOTALL):
        exec(block, names)


def test_the_page_on_paging(capsys):
    run("paging.md", {})
    assert re.fullmatch(r"[1-9]\d* of \d+ pages were streamed\n", capsys.readouterr().out)


def test_the_page_on_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (X, y, amounts), (X_valid, y_valid, _) = rows(600, 0), rows(200, 1)
    names = {"X": X, "y": y, "amounts": amounts, "X_valid": X_valid, "y_valid": y_valid}
    run("python.md", names)
    np.testing.assert_allclose(names["probabilities"].ravel(), names["model"].predict_proba(X_valid)[:, 1], atol=1e-6)
    assert (tmp_path / "shap.png").stat().st_size > 0
