"""Following a fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """What a callback is told after a round."""

    rounds: int
    """How many the model has, counting those of one that it continues."""
    scores: dict[str, dict[str, float]]
    """By validation set and then by metric."""


Callback = Callable[[Progress], bool | None]
"""Returns True to stop."""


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
