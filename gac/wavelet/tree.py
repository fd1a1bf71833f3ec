"""Walking the two-dimensional packet tree of one image, depth first.

Only the nodes on the way to the current leaf are held, so the work stays in the processor's cache,
and a step to a nearby leaf filters only what the two do not share. Images are filtered down their
columns, where a periodic shift is an offset into the flat array; rows are transposed for it.
"""

from typing import NamedTuple

import numpy as np

from gac.wavelet.compiled import kernel
from gac.wavelet.filters import TAPS, FilterBank, filter_bank, leaf_of

CACHE_LINE_BYTES = 64

_leaf_of = kernel(leaf_of)


class Walk(NamedTuple):
    """An image, and how far its transform has got. All pixels are flat float32.

    Attributes:
        bank: The filters.
        shape: The image's height and width.
        transposed: (pixels,) the image, column by column.
        across: (levels, x tree, low or high, pixels) its nodes along x, transposed too.
        upright: (x tree, pixels) the current leaf along x, row by row.
        down: (x tree, levels, y tree, low or high, pixels) that leaf's nodes along y.
        leaves: The current leaf along y and along x, or -1 for none.
    """

    bank: FilterBank
    shape: tuple[int, int]
    transposed: np.ndarray
    across: np.ndarray
    upright: np.ndarray
    down: np.ndarray
    leaves: np.ndarray


def start_walk(image: np.ndarray, levels: int) -> Walk:
    """Get ready to `seek` the leaves of a (height, width) image."""
    bank = filter_bank(levels)
    height, width = image.shape
    nodes = _aligned(3 + 3 * levels * 4, image.size)
    nodes[0].reshape(width, height)[:] = image.T
    trees = nodes[3:].reshape(3, levels, 2, 2, image.size)
    return Walk(bank, (height, width), nodes[0], trees[0], nodes[1:3], trees[1:], np.full(2, -1))


def _aligned(images: int, pixels: int) -> np.ndarray:
    """An empty (images, pixels) array that starts on a cache line, so no load straddles two."""
    spare = np.empty(images * pixels + CACHE_LINE_BYTES, np.float32)
    start = -spare.ctypes.data % CACHE_LINE_BYTES // spare.itemsize
    return spare[start : start + images * pixels].reshape(images, pixels)


@kernel
def seek(walk: Walk, rank_y: int, rank_x: int) -> tuple[np.ndarray, ...]:
    """Give one leaf's four real images, flat: trees aa, ab, ba and bb, naming the x tree first.

    They last until the next call. It is quickest to run through `rank_y` for each `rank_x`.
    """
    height, width = walk.shape
    leaf_y, leaf_x = _leaf_of(rank_y), _leaf_of(rank_x)
    if leaf_x != walk.leaves[1]:
        _descend(walk.bank, walk.transposed, height, walk.across, walk.leaves[1], leaf_x)
        for tree in range(2):
            _transpose(walk.across[-1, tree, leaf_x & 1], height, walk.upright[tree])
        walk.leaves[0] = -1
    for tree in range(2):
        _descend(walk.bank, walk.upright[tree], width, walk.down[tree], walk.leaves[0], leaf_y)
    walk.leaves[0], walk.leaves[1] = leaf_y, leaf_x
    down, side = walk.down, leaf_y & 1
    return down[0, -1, 0, side], down[0, -1, 1, side], down[1, -1, 0, side], down[1, -1, 1, side]


@kernel
def _descend(
    bank: FilterBank, root: np.ndarray, width: int, nodes: np.ndarray, held: int, leaf: int
) -> None:
    """Split the ancestors of `leaf`, except those that it shares with the leaf already `held`."""
    levels = len(nodes)
    for level in range(levels):
        node = leaf >> (levels - level)
        if node == held >> (levels - level):
            continue
        # The trees share their first stage, unless it is also the last.
        for tree in range(2 if level or levels == 1 else 1):
            parent = nodes[level - 1, tree if level > 1 else 0, node & 1] if level else root
            taps, delays = bank.taps[level, node, tree], bank.delays[level, tree]
            _split(parent, width, taps, delays, nodes[level, tree, 0], nodes[level, tree, 1])


@kernel
def _split(
    image: np.ndarray,
    width: int,
    taps: np.ndarray,
    delays: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    """Convolve a flat image's columns with a pair of filters, periodically.

    Seven taps of both filters are as many as sixteen vector registers hold.
    """
    size = len(image)
    starts = np.empty(7, np.int64)
    for group in range(0, TAPS, 7):
        lows, highs = _seven(taps[0, group:]), _seven(taps[1, group:])
        if highs[0] == highs[3] == highs[6] == 0:
            break  # A shorter filter has ended.
        done = 0
        while done < size:
            # The longest run in which no tap wraps round the image's edge.
            run = size - done
            for k in range(7):
                starts[k] = (done - delays[group + k] * width) % size
                run = min(run, size - starts[k])
            sources = _seven(starts)
            for step in range(run):
                at = np.uint64(done + step)
                low_sum = low[at] if group else np.float32(0)
                high_sum = high[at] if group else np.float32(0)
                for k in range(7):
                    value = image[np.uint64(sources[k] + step)]
                    low_sum += lows[k] * value
                    high_sum += highs[k] * value
                low[at], high[at] = low_sum, high_sum
            done += run


@kernel
def _seven(v: np.ndarray) -> tuple:
    """The first seven values as a tuple, which the compiler keeps in registers."""
    return v[0], v[1], v[2], v[3], v[4], v[5], v[6]


@kernel
def _transpose(image: np.ndarray, width: int, out: np.ndarray) -> None:
    height = len(image) // width
    for x in range(width):
        for y in range(height):
            out[np.uint64(x * height + y)] = image[np.uint64(y * width + x)]
