import enum
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

version: str
has_cuda: bool

class Array:
    """Borrows a NumPy array or a DLPack capsule, of one or two dimensions."""

    def __init__(self, array: object, /) -> None: ...

class Features:
    def __init__(self) -> None:
        """Stands for those that bins replace."""

    @staticmethod
    def dense(array: Array, /) -> Features: ...
    @staticmethod
    def sparse(
        rows: int, columns: int, offsets: Array, indices: Array, values: Array, by_column: bool, omits_zeros: bool, /
    ) -> Features: ...
    @staticmethod
    def columnar(rows: int, columns: Sequence[tuple[Array, Array | None, int, bool]], /) -> Features:
        """A column is its values, its validity bits, its offset in both, and whether the values are bits too."""

    @property
    def rows(self) -> int: ...

class Batch:
    def __init__(
        self,
        features: Features,
        labels: Array | None = None,
        weights: Array | None = None,
        upper_labels: Array | None = None,
        base_margin: Array | None = None,
        groups: Array | None = None,
        row_ids: Array | None = None,
    ) -> None: ...

class Bins: ...

class Dataset:
    def __init__(
        self, batches: list[Batch], names: list[str], categories: list[list[str]], bins: Bins = ..., /
    ) -> None: ...
    @staticmethod
    def streamed(
        source: Callable[[], Iterator[Batch]], names: list[str], categories: list[list[str]], /
    ) -> Dataset: ...

class CategoryType(enum.Enum):
    text = 0
    int8 = 1
    uint8 = 2
    int16 = 3
    uint16 = 4
    int32 = 5
    uint32 = 6
    int64 = 7
    uint64 = 8

class Node:
    left: int
    right: int
    feature: int
    missing_left: bool
    threshold: float
    value: float
    gain: float
    cover: float
    categories: int

class Tree:
    nodes: list[Node]
    output: int
    weight: float
    category_sets: list[list[int]]
    vector_values: list[float]

class Forest:
    trees: list[Tree]
    round_ends: list[int]
    category_types: list[CategoryType]
    attributes: dict[str, str]
    @staticmethod
    def from_bytes(content: bytes, /) -> Forest: ...
    @staticmethod
    def load(path: str | os.PathLike[str], /) -> Forest: ...
    def to_bytes(self, json: bool, /) -> bytes: ...
    def save(self, path: str | os.PathLike[str], /) -> None: ...
    def without_names(self) -> Forest: ...
    def importance(self) -> dict[int, dict[str, float]]: ...
    def slice(self, begin: int, end: int, /) -> Forest: ...
    @property
    def objective(self) -> str: ...
    @property
    def features(self) -> int: ...
    @property
    def feature_names(self) -> list[str]: ...
    @property
    def categories(self) -> list[list[str]]: ...
    @property
    def needs_base_margin(self) -> bool: ...
    @property
    def best_rounds(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    @property
    def rounds(self) -> int: ...

class Settings:
    def __init__(self) -> None: ...
    def set(self, name: str, value: str, /) -> None: ...
    def inherit_from(self, model: Forest, /) -> None:
        """Takes the parameters of the model's objective as defaults."""
    def offer(self, name: str, value: str, /) -> None:
        """Sets a parameter of an objective, with no error if nothing takes it."""
    @property
    def on_gpu(self) -> bool: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def collective(self) -> str: ...
    @property
    def timeout(self) -> float: ...

def add_metric(settings: Settings, name: str, function: Callable[..., float], higher_is_better: bool, /) -> None:
    """The function takes the matrices of the toolkit's HostRows."""

def ndcg(grades: Any, scores: Any, weights: Any, starts: Any, exponential_gain: bool, /) -> float: ...

class Ranks:
    def __init__(self) -> None:
        """Makes a rank that is alone."""

    def abort(self, reason: str, /) -> None: ...

class Output(enum.Enum):
    value = 0
    margin = 1
    leaf = 2
    contribs = 3
    interactions = 4

class Predictor:
    def columns(self, output: Output, rounds: int, /) -> int: ...
    def predict(self, data: Dataset, result: Array, output: Output, rounds: int, rows_at_once: int, /) -> None: ...
    def predict_few(self, rows: Any, output: Output, rounds: int, /) -> Any: ...

class _Objective(Protocol):
    def room(self, rows: int, outputs: int, /) -> Array:
        """Gives an array of outputs by rows, which is filled with the margins."""

    def derivatives(self) -> tuple[Array, Array]: ...

_AfterRound: TypeAlias = Callable[[int, list[tuple[str, str, float, float]], float], tuple[bool, float]]
"""Takes the rounds, the scores and the learning rate. Gives whether to stop, and the next rate."""

class Booster:
    @staticmethod
    def open(settings: Settings, ranks: Ranks, /) -> Booster: ...
    @property
    def stream(self) -> int | None: ...
    def with_settings(self, settings: Settings, /) -> Booster: ...
    def bin(self, data: Dataset, training: Bins | None) -> Bins: ...
    def fit(
        self,
        ranks: Ranks,
        data: Dataset,
        validation: list[tuple[str, Dataset]],
        start: Forest | None,
        objective: _Objective | None,
        after_round: _AfterRound,
        rate: float | None,
    ) -> tuple[Forest, dict[str, int]]: ...
    def cross_validate(
        self, ranks: Ranks, data: Dataset, folds: int, objective: _Objective | None, after_round: _AfterRound
    ) -> int:
        """Gives the best round."""

    def forest(self) -> Forest:
        """The rounds that the last fit finished, also if it raised an exception."""

    def predictor(self, forest: Forest, shap: bool, /) -> Predictor: ...
