"""The benchmark workloads: seeded tables with the shapes of the usual boosting benchmarks.

They are synthetic. Each borrows only the shape, sparsity and task of the public set it is named after.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

TEST_ROWS = 50_000
COMMON: dict[str, object] = {"tree_method": "hist", "max_depth": 8, "max_bin": 256, "eta": 0.1}
BINARY: dict[str, object] = {"objective": "binary:logistic"}
CHUNK_CELLS = 1 << 22


@dataclass(frozen=True)
class Workload:
    rows: int
    features: int
    params: dict[str, object]
    missing: float = 0.0
    levels: dict[int, int] = field(default_factory=dict)  # feature -> number of distinct values


WORKLOADS = {
    "higgs": Workload(10_000_000, 28, BINARY),
    "airline": Workload(50_000_000, 13, BINARY, levels=dict(enumerate([22, 12, 31, 7, 29, 2, 350, 350]))),
    "epsilon": Workload(400_000, 2000, BINARY),
    "bosch": Workload(1_000_000, 968, BINARY, missing=0.81),
    "year": Workload(500_000, 90, {"objective": "reg:squarederror"}),
    "covtype": Workload(
        580_000, 54, {"objective": "multi:softprob", "num_class": 7}, levels=dict.fromkeys(range(10, 54), 2)
    ),
    "higgs-leafwise": Workload(
        10_000_000, 28, BINARY | {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 255}
    ),
    "higgs-approx": Workload(10_000_000, 28, BINARY | {"tree_method": "approx"}),
}


def _signal(x: np.ndarray, seed: list[int]) -> np.ndarray:
    """A sum of pairwise interactions with decaying weights; the same function for every chunk."""
    rng = np.random.default_rng(seed)
    total = np.zeros(len(x), np.float32)
    for term in range(24):
        a, b = rng.integers(x.shape[1], size=2)
        shift, weight = np.float32(rng.normal(0, 0.7)), np.float32(rng.choice([-1, 1]) / np.sqrt(1 + term))
        u, v = np.nan_to_num(x[:, a]), np.nan_to_num(x[:, b])
        total += weight * (np.tanh(u - shift) + np.float32(0.7) * np.sin(u + shift) * np.sign(v - shift))
    return total


def _fill(spec: Workload, x: np.ndarray, y: np.ndarray, seed: int, chunk: list[int]) -> None:
    rng = np.random.default_rng([seed, *chunk])
    rng.standard_normal(dtype=np.float32, out=x)
    for feature, levels in spec.levels.items():
        code = np.minimum(np.floor(rng.random(len(x), np.float32) ** 2 * levels), levels - 1)
        x[:, feature] = code * (4 / levels) - 1
    if spec.missing:
        x[rng.random(x.shape, np.float32) < spec.missing] = np.nan
    classes = int(str(spec.params.get("num_class", 1)))
    score = np.stack([_signal(x, [seed, 7, k]) for k in range(classes)], axis=1)
    if classes > 1:
        y[:] = np.argmax(score + rng.gumbel(size=score.shape), axis=1)
    elif spec.params["objective"] == "binary:logistic":
        y[:] = score[:, 0] + rng.logistic(size=len(x)) > 0
    else:
        y[:] = score[:, 0] + rng.normal(size=len(x))


def table(spec: Workload, rows: int, seed: int, part: int) -> tuple[np.ndarray, np.ndarray]:
    """`rows` rows of the workload; part 0 is for training and part 1 for testing."""
    x, y = np.empty((rows, spec.features), np.float32), np.empty(rows, np.float32)
    step = max(1, CHUNK_CELLS // spec.features)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda i: _fill(spec, x[i : i + step], y[i : i + step], seed, [part, i]), range(0, rows, step)))
    return x, y
