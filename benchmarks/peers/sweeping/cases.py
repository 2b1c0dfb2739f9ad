"""The cases of the sweep, each of which changes one thing in a base case, and the pairs whose times must be close."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from sweeping.verdict import Saving, Step
from tables.synthetic import Dense, Sparse, one_hot, scattered
from tables.workloads import BINARY

ROWS, FEATURES = 1_000_000, 28


@dataclass(frozen=True)
class Case:
    table: Dense | Sparse
    params: dict[str, Any] = field(default_factory=BINARY.copy)  # with `eval_metric`, a validation set is scored
    rounds: int = 100
    dtype: str = "float32"
    column_major: bool = False
    weighted_share: float | None = None  # of the rows, whose weights are positive; None is no weights
    group_rows: int = 0  # in each query, which makes the labels grades

    def but(self, **params: object) -> Case:
        return replace(self, params=self.params | params)


def dense(rows: int = ROWS, features: int = FEATURES, **rest: Any) -> Case:
    return Case(Dense(rows, features, **rest))


def classes(count: int, rows: int, rounds: int) -> Case:
    return replace(dense(rows, classes=count), rounds=rounds).but(objective="multi:softprob", num_class=count)


def wide_features(count: int) -> Case:
    """Only so many features have more distinct values than a byte can hold."""
    return dense(levels=dict.fromkeys(range(count, FEATURES), 200)).but(max_bin=1024)


def sparse(features: int) -> Case:
    return Case(Sparse(ROWS // 4, features, entries=32, draw=scattered), rounds=20)


BASE = dense()
REGRESSION = dense(classes=0).but(objective="reg:squarederror")
RANKING = replace(REGRESSION, group_rows=100).but(objective="rank:ndcg")
BROAD = replace(dense(ROWS // 10, 500), rounds=50)
CATEGORIES = replace(dense(features=11, categories=(30_000,)), rounds=10)

SAMPLING: dict[str, dict[str, Any]] = {
    "subsample-0.9": {"subsample": 0.9},
    "subsample-0.85": {"subsample": 0.85},
    "subsample-0.8": {"subsample": 0.8},
    "subsample-0.5": {"subsample": 0.5},
    "subsample-0.1": {"subsample": 0.1},
    "gradient-based-0.5": {"subsample": 0.5, "sampling_method": "gradient_based"},
    "bytree-0.8": {"colsample_bytree": 0.8},
    "bytree-0.3": {"colsample_bytree": 0.3},
    "bylevel-0.5": {"colsample_bylevel": 0.5},
    "bynode-0.8": {"colsample_bynode": 0.8},
    "bynode-0.1": {"colsample_bynode": 0.1},
}
# On a broad table, these lie either side of the share at which a tree copies its columns, and of that at which a
# histogram takes only the listed features.
BROAD_SAMPLING = {
    "broad-bytree-0.8": {"colsample_bytree": 0.8},
    "broad-bytree-0.5": {"colsample_bytree": 0.5},
    "broad-bylevel-0.5": {"colsample_bylevel": 0.5},
    "broad-bynode-0.5": {"colsample_bynode": 0.5},
    "broad-bynode-0.05": {"colsample_bynode": 0.05},
}

CASES = {
    "base": BASE,
    **{f"bins-{count}": BASE.but(max_bin=count) for count in (16, 17, 32, 64, 257, 1024, 4096)},
    **{f"wide-features-{count}": wide_features(count) for count in (3, 4)},
    **{f"depth-{depth}": BASE.but(max_depth=depth) for depth in (3, 7, 9)},
    **{f"depth-{depth}": replace(BASE, rounds=30).but(max_depth=depth) for depth in (10, 11, 12, 13)},
    "depth-16": replace(BASE, rounds=10).but(max_depth=16),
    **{
        f"leaves-{count}": replace(BASE, rounds=rounds).but(grow_policy="lossguide", max_depth=0, max_leaves=count)
        for count, rounds in ((31, 50), (255, 20), (1023, 10))
    },
    **{name: BASE.but(**params) for name, params in SAMPLING.items()},
    "broad": BROAD,
    **{name: BROAD.but(**params) for name, params in BROAD_SAMPLING.items()},
    "monotone": BASE.but(monotone_constraints="(1,-1,1,-1,1,-1)"),
    "interaction": BASE.but(interaction_constraints=str([list(range(first, first + 14)) for first in (0, 7, 14)])),
    "weights": replace(BASE, weighted_share=1),
    "weights-mostly-zero": replace(BASE, weighted_share=0.1),
    "doubles": replace(BASE, dtype="float64"),
    "column-major": replace(BASE, column_major=True),
    "column-major-doubles": replace(BASE, dtype="float64", column_major=True),
    "missing": dense(missing=0.5),
    "approx": replace(BASE, rounds=20).but(tree_method="approx"),
    "regression": REGRESSION,
    "valid-rmse": REGRESSION.but(eval_metric="rmse"),
    "valid-logloss": BASE.but(eval_metric="logloss"),
    "valid-auc": BASE.but(eval_metric="auc"),
    "valid-ndcg": RANKING.but(eval_metric="ndcg@10"),
    "rank-ndcg": RANKING,
    "rank-groups-10": replace(RANKING, group_rows=10),
    "rank-groups-1000": replace(RANKING, group_rows=1000),
    "rank-pairwise": RANKING.but(objective="rank:pairwise", lambdarank_pair_method="mean"),
    **{f"classes-{count}": classes(count, ROWS // 4, rounds=20) for count in (8, 9)},
    "classes-100": classes(100, ROWS // 10, rounds=5),
    "rows-20000": dense(20_000),
    **{f"rows-{rows}": dense(rows) for rows in (590_000, 610_000, 690_000, 710_000)},
    **{f"features-64-rows-{rows}": dense(rows, 64) for rows in (125_000, 135_000)},
    **{f"features-{count}": replace(dense(ROWS // 4, count), rounds=50) for count in (232, 248)},
    **{f"features-{count}": dense(features=count) for count in (32, 33)},
    **{f"sparse-{count}": sparse(count) for count in (800, 1000, 8000, 8400, 200_000)},
    "one-hot": Case(Sparse(ROWS // 4, 4000, entries=32, draw=one_hot), rounds=50),
    "categories": CATEGORIES,
    "categories-1000": dense(features=11, categories=(1000,)),
    **{f"categories-depth-{depth}": CATEGORIES.but(max_depth=depth) for depth in (11, 12, 13)},
    "features-20000": replace(dense(ROWS // 200, 20_000), rounds=10).but(max_depth=6),
}

STEPS = [
    Step("bins-16", "bins-17", "no feature is searched by a lone thread"),
    Step("base", "bins-257", "codes take two bytes"),
    Step("wide-features-3", "wide-features-4", "codes of two bytes are read by the row"),
    Step("base", "depth-9", "levels are no longer padded", before="depth-7"),
    Step("depth-11", "depth-12", "a level has 2,048 nodes", before="depth-10"),
    Step("depth-12", "depth-13", "a level has 4,096 nodes", before="depth-11"),
    Step("subsample-0.85", "subsample-0.8", "only the sample's rows are listed"),
    Step("rows-590000", "rows-610000", "the table is uploaded in two batches", growth=61 / 59),
    Step("rows-690000", "rows-710000", "rows are partitioned in long tiles", growth=71 / 69),
    Step("features-64-rows-125000", "features-64-rows-135000", "columns are cached", growth=135 / 125),
    Step("features-232", "features-248", "tiles are searched on chip from the root", growth=248 / 232),
    Step("classes-8", "classes-9", "a round's trees grow in two batches", growth=9 / 8),
    Step("features-32", "features-33", "a row is too long for a copy by column", growth=33 / 32),
    Step("sparse-800", "sparse-1000", "the histogram takes too many tiles", growth=1000 / 800),
    Step("sparse-8000", "sparse-8400", "the page is searched by column from the root", growth=84 / 80),
    Step(
        "categories-depth-12",
        "categories-depth-13",
        "the host fetches category sets within a tree",
        before="categories-depth-11",
    ),
]
SAVINGS = [
    *(Saving(name, "base") for name in SAMPLING),
    *(Saving(name, "broad") for name in BROAD_SAMPLING),
    Saving("weights-mostly-zero", "weights"),
]
