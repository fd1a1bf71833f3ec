"""Pairing two sets of things at the least cost, where any of them may stay single."""

import numpy as np


def cheapest_pairs(cost: np.ndarray, max_cost: float) -> list[tuple[int, int]]:
    """The one-to-one (row, column) pairs of an (n, m) matrix that save most on `max_cost`."""
    # Imported here because the commands that only read the store import this module too.
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.minimum(cost, max_cost))
    return [(int(i), int(j)) for i, j in zip(rows, columns, strict=True) if cost[i, j] < max_cost]
