"""Seeded tables with the shapes of the usual boosting benchmarks.

One that is named after a public set borrows only its shape, sparsity and task.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from tables.sparse import MOST_STEPS, STEPS_PER_UNIT, SparseTable

CHUNK_CELLS = 1 << 22


@dataclass(frozen=True)
class Dense:
    rows: int
    features: int
    classes: int = 2  # 0 for regression
    missing: float = 0.0
    levels: dict[int, int] = field(default_factory=dict)  # feature -> number of distinct values
    zeros: dict[int, float] = field(default_factory=dict)  # feature -> share of the rows that hold 0
    categories: tuple[int, ...] = ()  # how many each of the last features has

    @property
    def numbers(self) -> int:
        return self.features - len(self.categories)


@dataclass(frozen=True)
class Sparse:
    """`draw` gives rows and their log-odds. Its first generator is for the rows, and its second for the signal."""

    rows: int
    features: int
    entries: int  # in each row
    draw: Callable[[Sparse, int, np.random.Generator, np.random.Generator], tuple[SparseTable, np.ndarray]]


def one_hot(
    spec: Sparse, rows: int, rng: np.random.Generator, signal: np.random.Generator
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


def scattered(
    spec: Sparse, rows: int, rng: np.random.Generator, signal: np.random.Generator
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


def sparse_rows(spec: Sparse, rows: int, seed: int, part: int) -> tuple[SparseTable, np.ndarray]:
    """Parts are independent samples of one population."""
    rng = np.random.default_rng([seed, part])
    x, score = spec.draw(spec, rows, rng, np.random.default_rng([seed, 7]))
    return x, (score + rng.logistic(size=rows) > 0).astype(np.float32)


def _signal(column: Callable[[int], np.ndarray], shape: tuple[int, ...], seed: list[int]) -> np.ndarray:
    """A sum of pairwise interactions with decaying weights; the same function for every chunk."""
    rng = np.random.default_rng(seed)
    total = np.zeros(shape[0], np.float32)
    for term in range(24):
        u, v = (column(int(feature)) for feature in rng.integers(shape[1], size=2))
        shift, weight = np.float32(rng.normal(0, 0.7)), np.float32(rng.choice([-1, 1]) / np.sqrt(1 + term))
        total += weight * (np.tanh(u - shift) + np.float32(0.7) * np.sin(u + shift) * np.sign(v - shift))
    return total


def _chunk(spec: Dense, rows: int, seed: int, place: list[int]) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, *place])
    x = rng.standard_normal((rows, spec.features), np.float32)
    for feature, levels in spec.levels.items():
        code = np.minimum(np.floor(rng.random(rows, np.float32) ** 2 * levels), levels - 1)
        x[:, feature] = code * (4 / levels) - 1
    for feature, share in spec.zeros.items():
        x[rng.random(rows, np.float32) < share, feature] = 0
    if spec.missing:
        np.putmask(x, rng.random(x.shape, np.float32) < spec.missing, np.nan)
    column = cache(lambda feature: np.nan_to_num(x[:, feature]) if spec.missing else x[:, feature].copy())
    for feature, levels in enumerate(spec.categories, spec.numbers):
        x[:, feature] = rng.integers(levels, size=rows)

    def signal(output: int) -> np.ndarray:
        total = _signal(column, (rows, spec.numbers), [seed, 7, output])
        for feature, levels in enumerate(spec.categories, spec.numbers):
            effects = np.random.default_rng([seed, 8, output, feature]).standard_normal(levels, np.float32)
            total += effects[x[:, feature].astype(int)] / np.float32(np.sqrt(len(spec.categories)))
        return total

    if spec.classes > 2:
        scores = np.stack([signal(k) for k in range(spec.classes)], axis=1)
        return x, np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    score = signal(0)
    return x, score + rng.logistic(size=rows) > 0 if spec.classes else score + rng.normal(size=rows)


def _draw_dense(spec: Dense, rows: int, seed: int, part: int, keep: Callable[[int, np.ndarray], None]) -> np.ndarray:
    """Gives `keep` each chunk of the features with its first row, on the thread that drew it. Returns the labels."""
    labels, step = np.empty(rows, np.float32), max(1, CHUNK_CELLS // spec.features)

    def draw(first: int) -> None:
        x, labels[first : first + step] = _chunk(spec, min(step, rows - first), seed, [part, first])
        keep(first, x)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(draw, range(0, rows, step)))
    return labels


def dense_rows(spec: Dense, rows: int, seed: int, part: int) -> tuple[np.ndarray, np.ndarray]:
    """The features and the labels, in memory."""
    features = np.empty((rows, spec.features), np.float32)

    def keep(first: int, x: np.ndarray) -> None:
        features[first : first + len(x)] = x

    return features, _draw_dense(spec, rows, seed, part, keep)


def write_dense(path: Path, spec: Dense, rows: int, seed: int, part: int) -> np.ndarray:
    """Writes the features as .npy, and returns the labels."""
    start = np.lib.format.open_memmap(path, "w+", np.float32, (rows, spec.features)).offset

    def write(first: int, x: np.ndarray) -> None:
        with path.open("r+b") as file:
            file.seek(start + first * x[0].nbytes)
            file.write(x.data)

    return _draw_dense(spec, rows, seed, part, write)
