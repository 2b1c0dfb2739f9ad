"""Prepares a header for Doxygen, keeping its line numbers.

The comment that opens a header describes the file. A member that a concept asks for, or that C++ gives a meaning, is
described once here instead of in each of the types that have it, unless it has a comment of its own.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

OF_ANY_TYPE = {
    r"operator==": "Whether all the fields are equal.",
    r"~\w+\(": "Releases what it holds.",
    r"= delete": "It cannot be copied.",
    r"^\w+\(.*\) -> \w+<": "Deduces the template arguments.",
}
OF_OBJECTIVES_AND_METRICS = {
    r" name\(\)": "Its name in XGBoost.",
    r" validate\(\)": "Raises an InputError for a field that is out of range.",
}
BY_FOLDER = {
    "metric": OF_OBJECTIVES_AND_METRICS
    | {
        r" evaluate\(": "Collective. Scores the rows of all ranks.",
        r" higher_is_better\(": "Which way early stopping wants it to go.",
    },
    "objective": OF_OBJECTIVES_AND_METRICS
    | {
        r" metric\(\)": "The metric for when none is named.",
        r" parameters\(\)": "What the model stores of it.",
        r" outputs\(": "How many margins a row has, for so many columns of labels.",
        r" check\(": "Raises an InputError for labels of this rank that it cannot take.",
        r" accepts\(": "Whether it can take the label.",
        r" label_rule\(": "The remedy for a label that it cannot take.",
        r" base_score\(": "The prediction before the first tree.",
        r" gradient\(": "The derivatives of one row's loss by its margin.",
        r" gradients\(": "Collective. Writes the derivatives for each row and output.",
    },
    "collective": {
        r" traits\(": "Where its buffers lie, and whether its calls are queued.",
        r" rank\(\)": "This rank's number, from 0.",
        r" size\(\)": "The number of ranks.",
        r" all_reduce\(": "Collective. Replaces each number by the sum, the least or the greatest of all ranks'.",
        r" all_gather\(": "Collective. Puts every rank's bytes end to end, in rank order.",
        r" broadcast\(": "Collective. Replaces the bytes by the root's.",
        r" abort\(": "Makes the peers' calls raise a CollectiveError.",
        r" confirm\(": "Raises a CollectiveError if a queued call has failed.",
    },
    "backend": {
        r"Memory memory =": "Where its memory is.",
        r" allocate\(": "Gives memory that is aligned to at least 64 bytes, or raises a DeviceError.",
        r" deallocate\(": "Frees memory once the calls before have taken effect.",
        r" copy\(": "Copies bytes within its memory, or to or from the host's.",
        r" synchronize\(": "Waits for the calls before.",
        r" for_each_share\(": "Calls the functor on shares that cover the items once.",
        r" reduce\(": "Combines what `map` gives for each item, in any order.",
        r" exclusive_scan\(": "Writes the running totals of what `map` gives, from 0.",
        r" sort\(": "Sorts both by the keys, keeping the order of equal ones.",
        r" atomic_(add|min|max)\(": "An atomic for functors, which orders nothing but itself.",
        r" description\(": "The device in words.",
        r" memory_use\(": "The bytes that it has taken from its allocator.",
    },
}


def filtered(header: Path) -> list[str]:
    lines = header.read_text().replace("hedgerow::inline v1", "hedgerow").splitlines()
    opening = lines.index("#pragma once")
    lines[:opening] = ["/" + line for line in lines[:opening]]
    lines[0] = lines[0].replace("///", "/// @file\n///", 1)
    lines[opening : opening + 2] = [""]
    rules = OF_ANY_TYPE | BY_FOLDER.get(header.parent.name, {})
    for number, line in enumerate(lines):
        if not re.match(r" {0,2}[\w~]", line) or "///<" in line:
            continue
        first = number
        while re.match(r"\s*(template <|requires)", lines[first - 1]):
            first -= 1
        text = next((text for pattern, text in rules.items() if re.search(pattern, line)), None)
        if text and not re.match(r"\s*/// (?!@)", lines[first - 1]):
            lines[first] = f"/** {text} */ {lines[first]}"
    return lines


if __name__ == "__main__":
    print("\n".join(filtered(Path(sys.argv[1]))))
