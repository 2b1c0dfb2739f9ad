"""The benchmark workloads: a table, and the parameters to train on it with."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from tables.real import Real, adult, fashion_mnist, flights
from tables.synthetic import Dense, Sparse, one_hot, scattered


@dataclass(frozen=True)
class Workload:
    table: str  # workloads that name the same table share it
    source: Dense | Sparse | Real
    params: dict[str, Any]  # in XGBoost's names; with `eval_metric`, a validation set is scored each round
    shrinks: bool = True  # to a tenth of its rows on the CPU

    def but(self, **params: object) -> Workload:
        return replace(self, params=self.params | params)


COMMON = {"tree_method": "hist", "max_depth": 8, "max_bin": 256, "eta": 0.1}
BINARY = COMMON | {"objective": "binary:logistic"}
SOFTMAX = COMMON | {"objective": "multi:softprob"}

HIGGS = Workload("higgs", Dense(10_000_000, 28), BINARY)
EPSILON = Workload("epsilon", Dense(400_000, 2000), BINARY)
AIRLINE_LEVELS = dict(enumerate([22, 12, 31, 7, 29, 2, 350, 350]))
COVTYPE_LEVELS = dict.fromkeys(range(10, 54), 2)
SKEWED_ZEROS = {feature: (0, 0.9, 0.99, 1)[feature % 4] for feature in range(28)}  # so a quarter are constant

MAIN = {
    "higgs": HIGGS,
    "airline": Workload("airline", Dense(50_000_000, 13, levels=AIRLINE_LEVELS), BINARY),
    "epsilon": EPSILON,
    "bosch": Workload("bosch", Dense(1_000_000, 968, missing=0.81), BINARY),
    "year": Workload("year", Dense(500_000, 90, classes=0), COMMON | {"objective": "reg:squarederror"}),
    "covtype": Workload("covtype", Dense(580_000, 54, classes=7, levels=COVTYPE_LEVELS), SOFTMAX).but(num_class=7),
    "higgs-leafwise": HIGGS.but(grow_policy="lossguide", max_depth=0, max_leaves=255),
    "higgs-approx": HIGGS.but(tree_method="approx"),
}
VARIANTS = {
    "higgs-depth6": HIGGS.but(max_depth=6),
    "higgs-depth12": HIGGS.but(max_depth=12),
    "higgs-bins64": HIGGS.but(max_bin=64),
    "higgs-bins1024": HIGGS.but(max_bin=1024),
    "higgs-subsample": HIGGS.but(subsample=0.5),
    "higgs-dropout": HIGGS.but(rate_drop=0.1),
    "higgs-auc": HIGGS.but(eval_metric="auc"),
    "higgs-skewed": Workload("higgs-skewed", Dense(10_000_000, 28, zeros=SKEWED_ZEROS), BINARY),
    "epsilon-bytree": EPSILON.but(colsample_bytree=0.1),
    "epsilon-bynode": EPSILON.but(colsample_bynode=0.1),
    "onehot": Workload("onehot", Sparse(2_000_000, 4000, entries=32, draw=one_hot), BINARY),
}
LEVEL_COUNTS = (100, 1000, 3000, 30_000)
LEVELS = {
    f"levels-{count}": Workload(f"levels-{count}", Dense(1_000_000, 11, categories=(count,)), BINARY, shrinks=False)
    for count in LEVEL_COUNTS
} | {"levels-eight": Workload("levels-eight", Dense(4_000_000, 18, categories=2 * LEVEL_COUNTS), BINARY, shrinks=False)}
REAL = {
    "flights": Workload("flights", Real(flights), BINARY, shrinks=False),
    "adult": Workload("adult", Real(adult), BINARY, shrinks=False),
    "fashion-mnist": Workload("fashion-mnist", Real(fashion_mnist), SOFTMAX, shrinks=False).but(num_class=10),
}
OTHERS = {
    "higgs-1000": Workload("higgs", Dense(1000, 28), BINARY, shrinks=False),
    "wide-sparse": Workload(
        "wide-sparse", Sparse(200_000, 200_000, entries=100, draw=scattered), BINARY, shrinks=False
    ),
}
WORKLOADS = MAIN | VARIANTS | LEVELS | REAL | OTHERS
GROUPS = {"main": MAIN, "variants": VARIANTS, "levels": LEVELS, "real": REAL, "all": WORKLOADS}
