"""Sorts things into lists by a name."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def group(items: Iterable[Item], name_of: Callable[[Item], str]) -> dict[str, list[Item]]:
    """In the order of the names. Each list keeps the order of its items."""
    groups = defaultdict(list)
    for item in items:
        groups[name_of(item)].append(item)
    return dict(sorted(groups.items()))
