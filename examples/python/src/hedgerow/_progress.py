"""Following a fit."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ._errors import InputError

if TYPE_CHECKING:
    from ._model import Model


@dataclass(slots=True)
class Progress:
    """What a callback is told after a round."""

    rounds: int
    """How many the model has, counting those of one that it continues."""
    scores: dict[str, dict[str, float]]
    """By validation set and then by metric."""
    learning_rate: float = field(default=float("nan"), compare=False)
    """That of this round. Set it, and the later rounds of the fit take the new one."""
    _read_model: "Callable[[], Model] | None" = field(default=None, repr=False, compare=False)

    @property
    def model(self) -> "Model":
        """A copy of the model so far, from which `init_model` can resume. Read it during the callback."""
        if self._read_model is None:
            raise InputError("a Progress has a model only during the callback of a fit")
        return self._read_model()


Callback = Callable[[Progress], bool | None]
"""Returns True to stop."""


def asks_to_stop(callback: Callback | None, progress: Progress) -> bool:
    """A lambda that logs may return anything else."""
    answer = callback and callback(progress)
    return isinstance(answer, bool | np.bool_) and bool(answer)


@contextmanager
def deferred_ctrl_c() -> Iterator[threading.Event]:
    """The first only sets the event, so that a round can end. A program's own handler is left alone."""
    pressed, usual = threading.Event(), signal.default_int_handler
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        yield pressed
        return

    def note(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        pressed.set()

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def progress_bar(shown: bool, first: int, more: int) -> Iterator[Callable[[Progress], None]]:
    if not shown:
        yield lambda _: None
        return
    from tqdm.auto import tqdm

    with tqdm(initial=first, total=first + more, unit="round") as bar:

        def show(progress: Progress) -> None:
            bar.set_postfix(next(reversed(progress.scores.values()), {}), refresh=False)
            bar.update(progress.rounds - bar.n)

        yield show
