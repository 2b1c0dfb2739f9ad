"""The hedgerow command, whose report gives the times. It writes its files in the working folder."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import numpy as np

from job import Job, Predictor
from resident import PEAK
from stopwatch import BIN, TRAIN, UPLOAD, Stopwatch
from tables.files import Part

MPIRUN = Path(__file__).resolve().parents[3] / ".ci/mpirun_here"


def _features(part: Part) -> str:
    return str(part.file("x.npy" if part.dense else "svm"))


def training_command(job: Job) -> list[str]:
    """Several ranks share the job's threads, on this host."""
    table, launcher = job.table, [str(MPIRUN), str(job.ranks)] if job.ranks > 1 else []
    words = [*launcher, str(job.program), "train", "--model", "model.ubj", "--report", "report.json"]
    for part, data, label in ((table.training, "--data", "--label"), (table.validation, "--valid", "--valid-label")):
        if part:
            words += [data, _features(part), *([label, str(part.file("y.npy"))] if part.dense else [])]
    if table.categorical:
        words += ["--categorical", ",".join(f"f{feature}" for feature in table.categorical)]
    params = job.params | {"num_round": job.rounds, "device": job.device, "nthread": max(1, job.threads // job.ranks)}
    if not table.training.dense:
        params["absent"] = "missing"  # as XGBoost has it
    return words + [f"{name}={value}" for name, value in params.items()]


def _run(command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"exit status {done.returncode}")


def fit(_: None, job: Job, watch: Stopwatch) -> Predictor | None:
    watch.announce("read, bin and train")
    _run(training_command(job))
    report = json.loads(Path("report.json").read_text())
    seconds = report["seconds"]
    watch.run.seconds["read"] = seconds["read"]
    if job.on_gpu:
        watch.run.memory.update({key: value for key, value in report.items() if key.startswith("peak_")})
        watch.run.seconds[UPLOAD] = seconds["upload"] - report["open_seconds"]  # the peers open as they warm up
    elif job.ranks == 1:
        watch.run.memory[PEAK] = report[PEAK]
    watch.run.seconds[BIN] = seconds["bin"]
    if job.rounds == 0:
        return None
    watch.run.seconds[TRAIN] = seconds["train"]

    def predict() -> np.ndarray:
        """On the CPU, which gives the same values without waiting for a context."""
        files = ["--model", "model.ubj", "--data", _features(job.table.test), "--out", "predictions.npy"]
        _run([str(job.program), "predict", *files, "device=cpu"])
        return np.asarray(np.load("predictions.npy"))

    return predict
