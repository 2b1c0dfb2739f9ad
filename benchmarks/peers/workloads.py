"""The benchmark workloads: seeded tables with the shapes of the usual boosting benchmarks.

They are synthetic. One that is named after a public set borrows only its shape, sparsity and task.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from sparse import MOST_STEPS, STEPS_PER_UNIT, SparseTable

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


@dataclass(frozen=True)
class SparseWorkload:
    """`draw` gives rows and their log-odds. Its first generator is for the rows, and its second for the signal."""

    rows: int
    features: int
    params: dict[str, object]
    entries: int  # in each row
    draw: Callable[[SparseWorkload, int, np.random.Generator, np.random.Generator], tuple[SparseTable, np.ndarray]]


def _one_hot(
    spec: SparseWorkload, rows: int, rng: np.random.Generator, signal: np.random.Generator
) -> tuple[SparseTable, np.ndarray]:
    """A variable for each entry, with Zipf-distributed levels. Each level has an effect, and some pairs interact."""
    levels = spec.features // spec.entries
    shares = 1 / np.arange(1, levels + 1)
    shares /= shares.sum()
    indices, score = np.empty((spec.entries, rows), np.int32), np.zeros(rows)
    previous = np.zeros(rows)
    for variable in range(spec.entries):
        codes = rng.choice(levels, rows, p=shares)
        indices[variable] = variable * levels + codes
        effects = signal.normal(size=levels)
        effect = (effects - effects @ shares)[codes]  # centred, so that the classes are about even
        score += effect * (1 + previous / 2) / np.sqrt(1 + variable)
        previous = effect
    ones = np.broadcast_to(np.int32(STEPS_PER_UNIT), (rows, spec.entries))
    return SparseTable(spec.features, np.ascontiguousarray(indices.T), ones), score


def _scattered(
    spec: SparseWorkload, rows: int, rng: np.random.Generator, signal: np.random.Generator
) -> tuple[SparseTable, np.ndarray]:
    """Normal values in random columns. So few features have an effect that a row holds one on average."""
    shape = (rows, spec.entries)
    # Adding 0, 1, 2, ... to sorted draws makes them distinct.
    indices = np.sort(rng.integers(spec.features - spec.entries + 1, size=shape, dtype=np.int32))
    indices += np.arange(spec.entries, dtype=np.int32)
    steps = np.rint(rng.standard_normal(shape, np.float32) * STEPS_PER_UNIT).astype(np.int32)
    x = SparseTable(spec.features, indices, steps.clip(-MOST_STEPS, MOST_STEPS))
    weights = signal.normal(0, 3, spec.features) * (signal.random(spec.features) < 1 / spec.entries)
    return x, np.sum(weights.astype(np.float32)[indices] * (1 + x.values()), axis=1)


WORKLOADS: dict[str, Workload | SparseWorkload] = {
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
    "onehot": SparseWorkload(2_000_000, 4000, BINARY, entries=32, draw=_one_hot),
    "wide-sparse": SparseWorkload(200_000, 50_000, BINARY, entries=100, draw=_scattered),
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


def table(
    spec: Workload | SparseWorkload, rows: int, seed: int, part: int
) -> tuple[np.ndarray | SparseTable, np.ndarray]:
    """`rows` rows of the workload; part 0 is for training and part 1 for testing."""
    if isinstance(spec, SparseWorkload):
        rng = np.random.default_rng([seed, part])
        sparse, score = spec.draw(spec, rows, rng, np.random.default_rng([seed, 7]))
        return sparse, (score + rng.logistic(size=rows) > 0).astype(np.float32)
    x, y = np.empty((rows, spec.features), np.float32), np.empty(rows, np.float32)
    step = max(1, CHUNK_CELLS // spec.features)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda i: _fill(spec, x[i : i + step], y[i : i + step], seed, [part, i]), range(0, rows, step)))
    return x, y
