"""Arithmetic on a source's timeline, in whole milliseconds: events and hours covered."""

from collections import Counter

import numpy as np

HOUR_MS = 3_600_000
MAX_GAP_MS = 1_000
"""Recorders name files to the second, so back-to-back files can seem up to this far apart."""


def first_come(file_rank: np.ndarray, start_ms: np.ndarray, end_ms: np.ndarray) -> np.ndarray:
    """Where each window begins to show something new; at its end or later if it never does.

    Where files overlap, the one that began first speaks for the shared time.

    Args:
        file_rank, start_ms, end_ms: (n,) windows, sorted by file and then by time, with files
            ranked by their start.
    """
    covered_ms = np.maximum.accumulate(end_ms)
    first_of_file = np.searchsorted(file_rank, file_rank)
    return np.where(
        first_of_file > 0, np.maximum(start_ms, covered_ms[first_of_file - 1]), start_ms
    )


def run_starts(kind: np.ndarray, start_ms: np.ndarray, end_ms: np.ndarray) -> np.ndarray:
    """The first window of each run of like windows, given (n,) windows that follow one another."""
    breaks = (kind[1:] != kind[:-1]) | (start_ms[1:] - end_ms[:-1] > MAX_GAP_MS)
    return np.flatnonzero(np.concatenate([[True], breaks]))


def seconds_by_hour(start_ms: np.ndarray, end_ms: np.ndarray) -> dict[int, float]:
    """How much of each hour, named by its start, (n,) intervals cover. Overlaps count once."""
    if not len(start_ms):
        return {}
    order = np.argsort(start_ms)
    starts, reach = start_ms[order], np.maximum.accumulate(end_ms[order])
    opens = np.flatnonzero(np.concatenate([[True], starts[1:] > reach[:-1]]))
    closes = np.append(opens[1:], len(starts)) - 1
    covered_ms: Counter[int] = Counter()
    for start, end in zip(starts[opens].tolist(), reach[closes].tolist(), strict=True):
        for hour in range(start - start % HOUR_MS, end, HOUR_MS):
            covered_ms[hour] += min(end, hour + HOUR_MS) - max(start, hour)
    return {hour: total / 1000 for hour, total in covered_ms.items()}
