"""A random choice of bounded size from a stream of unknown length."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item")


class Reservoir(Generic[Item]):
    """Keeps up to `capacity` items. The commonest kind gives way first, so rare kinds survive.

    Each item draws a lot, and a kind keeps its highest lots. Early and late items fare alike.
    """

    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self.capacity = capacity
        self._rng = rng
        self._seen = 0
        self._heaps: dict[int, list[tuple[float, int, Item]]] = defaultdict(list)

    def add(self, item: Item, kind: int = 0) -> None:
        """Offer an item."""
        self._seen += 1
        # The count breaks ties between lots, so items are never compared.
        heapq.heappush(self._heaps[kind], (self._rng.random(), self._seen, item))
        if self._seen > self.capacity:
            heapq.heappop(max(self._heaps[kind], *self._heaps.values(), key=len))

    def __iter__(self) -> Iterator[Item]:
        return (item for heap in self._heaps.values() for *_, item in heap)
