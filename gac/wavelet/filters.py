"""The one-dimensional filter bank of the dual-tree complex wavelet packet transform.

A node of the packet tree is numbered by its path from the root, read as binary digits: 0 for a
low-pass step and 1 for a high-pass step.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from dtcwt.coeffs import biort, qshift

from gac.errors import GacError

TAPS = 21
"""Room for the longest filter, rounded up to the groups of seven in which taps are applied."""


class FilterBank(NamedTuple):
    """The pair of filters that splits each node of trees a and b.

    Attributes:
        taps: (levels, nodes, tree, low or high, TAPS) float32, ending in zeros.
        delays: (levels, tree, TAPS) int64: the samples by which each tap delays the signal.
    """

    taps: np.ndarray
    delays: np.ndarray


@cache
def filter_bank(levels: int) -> FilterBank:
    """Build the bank from Kingsbury's `near_sym_b` and `qshift_b`, by Bayram and Selesnick's rule.

    The first stage is the same in both trees, with tree b one sample later. Both of its outputs and
    their low-pass descendants are split by each tree's own q-shift pair. Every other node is split
    by one pair in both trees, which keeps the half-sample offset that makes a + ib one-sided.
    """
    if levels < 1:
        raise GacError(f"a transform of {levels} levels was asked for: use at least 1")
    taps = np.zeros((levels, 2 ** (levels - 1), 2, 2, TAPS), np.float32)
    delays = np.empty((levels, 2, TAPS), np.int64)

    low, _, high, _ = (np.ravel(values) for values in biort("near_sym_b"))
    taps[0, ..., : len(high)] = np.pad(low, (len(high) - len(low)) // 2), high
    delays[0] = np.arange(TAPS) - len(high) // 2

    low_a, low_b, _, _, high_a, high_b, _, _ = (np.ravel(values) for values in qshift("qshift_b"))
    length = len(low_a)
    for level in range(1, levels):
        taps[level, ..., :length] = low_a, high_a
        taps[level, [0, 2 ** (level - 1)], 1, :, :length] = low_b, high_b
        # Dilated instead of subsampled, and centred so that bands line up with the image.
        delays[level] = (2 * np.arange(TAPS) - (length - 1)) * 2 ** (level - 1)
    # Tree b's lag is left to the second stage, if there is one, so the first is computed once.
    delays[min(1, levels - 1), 1] += 1

    bank = FilterBank(taps, delays)
    # Negating tree b mirrors a band's spectrum. Put them all on the positive side.
    for rank in range(2**levels):
        centre = np.array([(rank + 0.5) * np.pi / 2**levels])
        a, b = response(bank, rank, centre)[:, 0]
        if abs(a + 1j * b) < abs(a - 1j * b):
            leaf = leaf_of(rank)
            taps[-1, leaf // 2, 1, leaf % 2] *= -1
    return bank


def leaf_of(rank: int) -> int:
    """The leaf with the `rank`-th lowest pass band: a Gray code, as high passes mirror."""
    return rank ^ (rank >> 1)


def response(bank: FilterBank, rank: int, frequencies: np.ndarray) -> np.ndarray:
    """The (tree, n) complex response of one leaf at (n,) frequencies, in radians per sample."""
    levels = len(bank.taps)
    result = np.ones((2, len(frequencies)), complex)
    for level in range(levels):
        child = leaf_of(rank) >> (levels - 1 - level)
        waves = np.exp(-1j * bank.delays[level, :, :, None] * frequencies)
        result *= np.einsum("tk,tkn->tn", bank.taps[level, child // 2, :, child % 2], waves)
    return result
