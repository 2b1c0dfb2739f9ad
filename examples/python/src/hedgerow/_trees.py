"""A forest's nodes as records, for tables and plots."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import _core


class Node(NamedTuple):
    """The fields from `feature` to `gain` are None at a leaf."""

    tree: int
    round: int
    output: int
    """0 for a tree with vector leaves, whose values are lists."""
    node: int
    depth: int
    feature: str | None
    threshold: float | None
    """A value below it goes left. None for a split among categories."""
    categories: list[str] | None
    """Those that go right."""
    left: int | None
    right: int | None
    missing: int | None
    """The child that missing values go to."""
    gain: float | None
    cover: float
    value: float | list[float] | None
    """What a leaf adds to the margin. None at a split."""


def nodes_of(forest: _core.Forest, trees: Iterable[int] | None = None) -> Iterator[Node]:
    """Those of each tree come breadth first."""
    names, categories, round_ends, every_tree = forest.feature_names, forest.categories, forest.round_ends, forest.trees
    for number in range(len(every_tree)) if trees is None else trees:
        tree = every_tree[number]
        nodes, sets, vectors = tree.nodes, tree.category_sets, tree.vector_values
        width, waiting = len(vectors) // len(nodes), [(0, 0)]
        for at, depth in waiting:
            node, place = nodes[at], (number, bisect_right(round_ends, number), tree.output, at, depth)
            if node.left < 0:
                vector = [tree.weight * value for value in vectors[at * width : (at + 1) * width]]
                yield Node(
                    *place, None, None, None, None, None, None, None, node.cover, vector or tree.weight * node.value
                )
                continue
            waiting += [(node.left, depth + 1), (node.right, depth + 1)]
            known = categories[node.feature] if categories else []
            codes = sets[node.categories] if node.categories >= 0 else None
            yield Node(
                *place,
                names[node.feature] if names else f"f{node.feature}",
                node.threshold if codes is None else None,
                None if codes is None else [known[code] if code < len(known) else f"#{code}" for code in codes],
                node.left,
                node.right,
                node.left if node.missing_left else node.right,
                node.gain,
                node.cover,
                None,
            )
