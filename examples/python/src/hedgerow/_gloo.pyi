from collections.abc import Callable

from ._core import Ranks, Settings

def connect(
    all_gather: Callable[[bytes], list[bytes]], rank: int, size: int, address: str, settings: Settings, /
) -> Ranks: ...
