"""Sparse tables, and the LibSVM text in which the command takes them."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# Values are whole numbers of steps. Short text then parses back to the very float that the peers get, and there are
# few enough spellings to look up, which is far quicker than formatting each entry.
STEPS_PER_UNIT = 10_000
MOST_STEPS = 8 * STEPS_PER_UNIT
CHUNK_ENTRIES = 1 << 20


@dataclass(frozen=True)
class SparseTable:
    """Every row has the same number of entries, so each array is rows by entries."""

    features: int
    indices: np.ndarray  # int32, rising along a row
    steps: np.ndarray  # int32, at most MOST_STEPS either side of 0

    def values(self) -> np.ndarray:
        return self.steps.astype(np.float32) / np.float32(STEPS_PER_UNIT)


def _bytes_of(words: np.ndarray) -> np.ndarray:
    """Adds an axis for the bytes of each word, which NumPy pads to one length with zeros."""
    return words[..., np.newaxis].view(np.uint8)


def write_libsvm(path: Path, table: SparseTable, labels: np.ndarray) -> None:
    """The labels are whole numbers, and the indices count from 0."""
    lowest, highest = int(table.steps.min()), int(table.steps.max())
    index_words = np.array([f" {index}:" for index in range(table.features)], "S")
    value_words = np.array([f"{steps / STEPS_PER_UNIT:g}" for steps in range(lowest, highest + 1)], "S")
    chunk_rows = max(1, CHUNK_ENTRIES // table.indices.shape[1])

    def text_from(first: int) -> np.ndarray:
        chunk = slice(first, first + chunk_rows)
        starts = _bytes_of(labels[chunk].astype(np.int32).astype("S"))
        words = index_words[table.indices[chunk]], value_words[table.steps[chunk] - lowest]
        entries = np.concatenate([_bytes_of(part) for part in words], axis=2).reshape(len(starts), -1)
        lines = np.hstack([starts, entries, np.full((len(starts), 1), ord("\n"), np.uint8)]).ravel()
        return lines.compress(lines != 0)

    with path.open("wb") as file, ThreadPoolExecutor() as pool:
        file.writelines(text.data for text in pool.map(text_from, range(0, len(labels), chunk_rows)))
