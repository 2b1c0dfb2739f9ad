"""Trees with vector leaves, beside XGBoost's and CatBoost's.

    python benchmarks/peers/vector_leaves.py training       # with 10, 32 and 100 outputs, from binned rows
    python benchmarks/peers/vector_leaves.py predicting     # beside one tree for each of 32 outputs
    python benchmarks/peers/vector_leaves.py fashion        # the time to reach a test loss on Fashion-MNIST

It needs the Python package. The libraries take turns, and times are medians.
"""

from __future__ import annotations

import argparse
import gzip
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from options import CORES, count
from sweeping.timings import print_line
from views.markdown_table import figure

FEATURES, TEST_ROWS, PROJECTED = 50, 20_000, 0.1
LIBRARIES = ("hedgerow", "xgboost")
VECTORS: dict[str, Any] = {"multi_strategy": "multi_output_tree"}
METHODS = {"exact": VECTORS, "projected": VECTORS | {"multi_projection_ratio": PROJECTED}}
FASHION_METHODS = {
    "a tree for each class": {},
    "exact": VECTORS,
    "3 projections": VECTORS | {"multi_projection_ratio": 0.3},
    "1 projection": VECTORS | {"multi_projection_ratio": 0.1},
}


def table(rows: int, outputs: int, classes: bool) -> tuple[Any, Any]:
    """The outputs are mixtures of 16 hidden effects, with noise. A row's class is its highest output."""
    random = np.random.default_rng(outputs)
    x = random.standard_normal((rows, FEATURES), np.float32)
    hidden = np.tanh(x[:, :16]) + x[:, 16:32] * (x[:, 32:48] > np.linspace(-0.9, 0.7, 16, dtype=np.float32))
    mixtures = random.standard_normal((16, outputs), np.float32) / np.arange(1, 17, dtype=np.float32)[:, None]
    y = hidden @ mixtures + random.standard_normal((rows, outputs), np.float32) / 2
    if classes:
        y = y.argmax(axis=1)
        y[-outputs:] = np.arange(outputs)  # so that none is absent
    return x, y


def estimator(library: str, classes: bool, args: argparse.Namespace, **params: Any) -> Any:
    name = ("XGB" if library == "xgboost" else "") + ("Classifier" if classes else "Regressor")
    return getattr(import_module(library), name)(device=args.device, n_jobs=args.threads, max_depth=6, **params)


def loss_of(predictions: Any, y: Any) -> float:
    if y.ndim > 1:
        return float(np.sqrt(np.mean((predictions - y) ** 2)))
    return float(-np.mean(np.log(predictions[np.arange(len(y)), y])))


def timed(calls: list[Callable[[], Any]], repeats: int) -> tuple[list[float], list[Any]]:
    """Each call's time, and its last result."""
    times: list[list[float]] = [[] for _ in calls]
    results = []
    for _, (call, taken) in product(range(repeats), zip(calls, times, strict=True)):
        start = perf_counter()
        results.append(call())
        taken.append(perf_counter() - start)
    return [median(taken) for taken in times], results[-len(calls) :]


def binned_fits(x: Any, y: Any, params: dict[str, Any], args: argparse.Namespace) -> list[Callable[[int], Any]]:
    """Ours and XGBoost's, for some rounds. Each has binned the rows already."""
    hedgerow, xgboost, classes = import_module("hedgerow"), import_module("xgboost"), y.ndim == 1
    rows, matrix = hedgerow.Dataset(x, y), xgboost.QuantileDMatrix(x, y, nthread=args.threads)

    def ours(rounds: int) -> Any:
        return estimator("hedgerow", classes, args, n_estimators=rounds, **params).fit(rows)

    def theirs(rounds: int) -> Any:
        model = estimator("xgboost", classes, args, **params)
        task = {"objective": "multi:softprob", "num_class": y.max() + 1} if classes else {}
        return xgboost.train(model.get_xgb_params() | task, matrix, rounds)

    for fit in (ours, theirs):
        fit(1)
    return [ours, theirs]


def training(args: argparse.Namespace) -> None:
    print_line("Case", "Ours, s", "XGBoost, s", "Times as fast", "Our loss", "XGBoost's")
    for classes, outputs in product((True, False), (10, 32, 100)):
        x, y = table(args.rows + TEST_ROWS, outputs, classes)
        test = import_module("xgboost").DMatrix(x[:TEST_ROWS])
        for method, params in METHODS.items():
            fits = binned_fits(x[TEST_ROWS:], y[TEST_ROWS:], params, args)
            (ours, theirs), models = timed([partial(fit, args.rounds) for fit in fits], args.repeats)
            found = models[0].model_.predict(x[:TEST_ROWS]), models[1].predict(test)
            name = f"{outputs} {'classes' if classes else 'targets'}, {method}"
            losses = [f"{loss_of(predictions, y[:TEST_ROWS]):.4f}" for predictions in found]
            print_line(name, figure(ours), figure(theirs), f"{theirs / ours:.1f}", *losses)


def predicting(args: argparse.Namespace) -> None:
    """On a GPU the rows are already there, as a PyTorch tensor."""
    x, y = table(max(args.rows, TEST_ROWS), 32, False)
    models = [
        estimator("hedgerow", False, args, n_estimators=100, **params).fit(x[:TEST_ROWS], y[:TEST_ROWS])
        for params in (VECTORS, {})
    ]
    torch = None if args.device == "cpu" else import_module("torch")

    def finish(call: Callable[[Any], Any], rows: Any) -> None:
        call(rows)
        if torch:
            torch.cuda.synchronize()

    print_line("Output", "Rows", "Vectors, s", "Scalars, s", "Times as fast")
    for method, rows in (("predict", args.rows), ("predict", 1000), ("shap_values", args.rows // 100)):
        given = torch.as_tensor(x[:rows], device=args.device) if torch else x[:rows]
        calls: list[Callable[[], Any]] = [partial(finish, getattr(model, method), given) for model in models]
        timed(calls, 1)
        (vector, scalar), _ = timed(calls, args.repeats)
        print_line(method, str(rows), figure(vector), figure(scalar), f"{scalar / vector:.1f}")


def fashion_part(folder: Path, name: str) -> tuple[Any, Any]:
    def items(kind: str, header: int) -> Any:
        return np.frombuffer(
            gzip.decompress((folder / f"{name}-{kind}-ubyte.gz").read_bytes()), np.uint8, offset=header
        )

    return items("images-idx3", 16).reshape(-1, 784).astype(np.float32), items("labels-idx1", 8).astype(np.int64)


def catboost_classifier(args: argparse.Namespace, n_estimators: int) -> Any:
    where = {"task_type": "CPU" if args.device == "cpu" else "GPU", "thread_count": args.threads}
    return import_module("catboost").CatBoostClassifier(
        n_estimators, 0.3, depth=6, border_count=254, verbose=False, allow_writing_files=False, **where
    )


def rounds_to_reach(make: Callable[..., Any], train: Any, test: Any, loss: float) -> int | None:
    """Fits ever longer, up to 1,280 rounds."""
    for rounds in (80, 320, 1280):
        model = make(n_estimators=rounds)
        model.fit(*train, eval_set=[test], **({"verbose": False} if "XGB" in type(model).__name__ else {}))
        *_, scores = model.evals_result_.values()
        if reached := [at + 1 for at, score in enumerate(next(iter(scores.values()))) if score <= loss]:
            return reached[0]
    return None


def fashion(args: argparse.Namespace) -> None:
    train, test = fashion_part(args.folder, "train"), fashion_part(args.folder, "t10k")
    makers: dict[str, Callable[..., Any]] = {
        f"{library}, {method}": partial(estimator, library, True, args, **params)
        for library in LIBRARIES
        for method, params in FASHION_METHODS.items()
    }
    makers["catboost"] = partial(catboost_classifier, args)
    print_line("Method", "Rounds", "Whole fit, s")
    for name, make in makers.items():
        if not name.startswith(tuple(args.libraries)):
            continue
        if rounds := rounds_to_reach(make, train, test, args.loss):
            (seconds,), _ = timed([partial(make(n_estimators=rounds).fit, *train)], args.repeats)
            print_line(name, str(rounds), figure(seconds))
        else:
            print_line(name, "never", "")


def main() -> None:
    parts = {part.__name__: part for part in (training, predicting, fashion)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("part", choices=parts)
    add("--device", default="cpu")
    add("--threads", type=count, default=CORES)
    add("--repeats", type=count, default=3)
    add("--rows", type=count, default=100_000)
    add("--rounds", type=count, default=20, help="for training")
    add("--loss", type=float, default=0.35, help="to reach on Fashion-MNIST")
    add("--libraries", nargs="+", default=[*LIBRARIES, "catboost"], help="to run on Fashion-MNIST")
    add("--folder", type=Path, default="/usr/share/datasets/fashion-mnist", help="as Debian's package has it")
    args = parser.parse_args()
    parts[args.part](args)


if __name__ == "__main__":
    main()
