"""Test NDCG at 10 on synthetic queries, beside XGBoost and LightGBM, over several seeds.

    python benchmarks/peers/ranking_accuracy.py [JOB...]

Every library has depth 6 and a rate of 0.1. A difference is ours less theirs, with its standard error.
The jobs of clicks train on what users click in an older model's order, and are tested on the grades.
"""

from __future__ import annotations

import argparse
from dataclasses import dataclass, field
from importlib import import_module
from statistics import mean, stdev
from typing import Any

import numpy as np

from options import count
from views.markdown_table import Row, print_table

FEATURES, TEST_QUERIES, TOP = 20, 1000, 10
HEADER = ["Job", "Ours", "Less XGBoost's", "Less LightGBM's"]
COMMON = {"max_depth": 6, "learning_rate": 0.1}


@dataclass(frozen=True)
class Job:
    queries: int
    rows: int  # of each
    clicks: bool = False
    params: dict[str, Any] = field(default_factory=dict)  # in XGBoost's names. LightGBM takes part if there are none


JOBS = {
    "short": Job(2500, 10),
    "medium": Job(1000, 50),
    "long": Job(100, 500),
    "drawn-pairs": Job(1000, 50, params={"lambdarank_pair_method": "mean"}),
    "clicks": Job(2500, 20, clicks=True),
    "clicks-unbiased": Job(2500, 20, clicks=True, params={"lambdarank_unbiased": True}),
}


def graded_queries(random: np.random.Generator, queries: int, rows: int) -> tuple[Any, Any]:
    x = random.normal(size=(queries, rows, FEATURES)).astype(np.float32)
    a, b, c, d, e, f = np.moveaxis(x[..., :6], -1, 0)
    worth = a + 0.8 * b + 0.7 * c * d + 0.6 * np.abs(e) + 0.5 * f + 0.5 * random.normal(size=a.shape)
    return x, np.digitize(worth, np.quantile(worth, [0.5, 0.75, 0.9, 0.97]))


def clicked(random: np.random.Generator, x: Any, grades: Any) -> tuple[Any, Any]:
    """The rows in the order shown, and their clicks. The nth row is seen once in n times."""
    order = np.argsort(-(0.5 * x[..., 0] + x[..., 6]), axis=1)
    appeal = 0.1 + 0.06 * (2.0 ** np.take_along_axis(grades, order, 1) - 1)
    clicks = random.random(order.shape) * np.arange(1, order.shape[1] + 1) < appeal
    return np.take_along_axis(x, order[..., None], 1), clicks.astype(int)


def ndcg(scores: Any, grades: Any) -> float:
    def gain_by(values: Any) -> Any:
        top = np.take_along_axis(grades, np.argsort(-values, axis=1)[:, :TOP], 1)
        return (2.0**top - 1) @ (1 / np.log2(np.arange(TOP) + 2))

    ideal = gain_by(grades)
    return float(np.mean(gain_by(scores)[ideal > 0] / ideal[ideal > 0]))


def test_scores(job: Job, seed: int, rounds: int) -> list[float]:
    """Ours, XGBoost's and perhaps LightGBM's."""
    random = np.random.default_rng(seed)
    x, y = graded_queries(random, job.queries, job.rows)
    if job.clicks:
        x, y = clicked(random, x, y)
    test_x, grades = graded_queries(random, TEST_QUERIES, job.rows)
    rows, settings = (
        (x.reshape(-1, FEATURES), y.ravel()),
        COMMON | job.params | {"random_state": seed, "n_estimators": rounds},
    )
    ids = np.repeat(np.arange(job.queries), job.rows)
    models = [
        import_module("hedgerow").Ranker(**settings).fit(*rows, qid=ids),
        import_module("xgboost").XGBRanker(**settings).fit(*rows, qid=ids),
    ]
    if not job.params:
        theirs = import_module("lightgbm").LGBMRanker(**settings, num_leaves=64, verbose=-1)
        models.append(theirs.fit(*rows, group=[job.rows] * job.queries).booster_)
    return [ndcg(model.predict(test_x.reshape(-1, FEATURES)).reshape(grades.shape), grades) for model in models]


def row_of(name: str, seeds: int, rounds: int) -> Row:
    ours, *peers = zip(*(test_scores(JOBS[name], seed, rounds) for seed in range(seeds)), strict=True)
    leads = [[own - other for own, other in zip(ours, theirs, strict=True)] for theirs in peers]
    cells = [f"{mean(lead):+.4f} ± {stdev(lead) / seeds**0.5:.4f}" for lead in leads]
    return dict(zip(HEADER, [name, f"{mean(ours):.4f}", *cells], strict=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--seeds", type=count, default=8)
    parser.add_argument("--rounds", type=count, default=100)
    args = parser.parse_args()
    if args.seeds < 2 or not set(args.jobs) <= set(JOBS):
        parser.error(f"give two seeds or more, and jobs from {', '.join(JOBS)}")
    rows = [row_of(name, args.seeds, args.rounds) for name in args.jobs or JOBS]
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
