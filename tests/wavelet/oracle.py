"""The method in plain vectorised NumPy and SciPy: the reference for results, and for speed."""

from itertools import product

import cv2
import numpy as np
from dtcwt.coeffs import biort, qshift
from scipy import ndimage
from scipy.sparse import csgraph

from gac.wavelet.silhouette import body_prior

NEIGHBOURS = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
LEAST = [min(int((2 * f"{code:08b}")[k : k + 8], 2) for k in range(8)) for code in range(256)]
CLASS = np.unique(LEAST, return_inverse=True)[1].astype(np.uint8)


def convolve(images, taps, dilation, axis):
    """Periodic and centred. The n-dimensional `convolve` skips the zeros of a dilated filter."""
    shape = [1] * images.ndim
    shape[axis] = -1
    dilated = np.zeros((len(taps) - 1) * dilation + 1)
    dilated[::dilation] = taps.ravel()
    if dilation > 1:
        return ndimage.convolve(images, dilated.reshape(shape), mode="wrap")
    return ndimage.convolve1d(images, dilated, axis=axis, mode="wrap")


def packets(images, levels, axis, steps="LH"):
    """The leaves along one axis, as {path: (tree a, tree b)}."""
    low, _, high, _ = biort("near_sym_b")
    low_a, low_b, _, _, high_a, high_b, _, _ = qshift("qshift_b")
    first, own_a, own_b = (
        {"L": low, "H": high},
        {"L": low_a, "H": high_a},
        {"L": low_b, "H": high_b},
    )
    nodes = {step: convolve(images, first[step], 1, axis) for step in steps}
    nodes = {path: (node, np.roll(node, 1, axis)) for path, node in nodes.items()}
    for level in range(1, levels):
        nodes = {
            path + step: (
                convolve(a, own_a[step], 2**level, axis),
                convolve(b, (own_a if "H" in path[1:] else own_b)[step], 2**level, axis),
            )
            for (path, (a, b)), step in product(nodes.items(), steps)
        }
    return nodes


def magnitudes(image, levels, steps="LH"):
    """{(path along y, path along x): both bands' magnitudes}, in the trees' own order."""
    result = {}
    for path_x, trees in packets(image, levels, -1, steps).items():
        for path_y, ((aa, ba), (ab, bb)) in packets(np.stack(trees), levels, -2, steps).items():
            real, imag = np.stack([aa - bb, aa + bb]), np.stack([ab + ba, ba - ab])
            result[path_y, path_x] = np.sqrt((real * real + imag * imag) / 2)
    return result


def ilbp(band):
    """The 36 shares and the main direction."""
    height, width = band.shape
    ring = np.stack([band[y : height - 2 + y, x : width - 2 + x] for y, x in NEIGHBOURS])
    mean = ring.mean(axis=0)
    below = mean - ring
    spread = np.sqrt((below * below).mean(axis=0))
    bits = (below < spread / 2) & (spread > 1e-5 * (1 + mean))
    codes = (bits << np.arange(8, dtype=np.uint8)[:, None, None]).sum(axis=0, dtype=np.uint8)
    shares = np.bincount(CLASS, np.bincount(codes.ravel(), minlength=256)) / codes.size
    m10, m01 = (
        mass @ (np.arange(len(mass)) - (len(mass) - 1) / 2) for mass in map(band.sum, (0, 1))
    )
    angle = np.arctan2(m01, m10)
    return np.append(shares, [np.cos(angle), np.sin(angle)])


def texture(image, levels):
    """{(path along y, path along x): (2, 38)} for the directional bands."""
    pairs = magnitudes(image, levels)
    del pairs["L" * levels, "L" * levels]
    return {paths: np.stack([ilbp(band) for band in pair]) for paths, pair in pairs.items()}


def inner_paths(contour):
    """Shortest paths over the chords that cross no edge and whose middle is inside."""
    points = len(contour)
    z = contour[:, 0] + 1j * contour[:, 1]
    edges = np.roll(z, -1) - z
    i, j = np.triu_indices(points, 2)

    middles = (z[i] + z[j])[:, None] / 2
    above = z.imag > middles.imag
    right = edges.real * (middles.imag - z.imag) > edges.imag * (middles.real - z.real)
    hits = (above != np.roll(above, -1, axis=1)) & (right == (edges.imag > 0))
    inside = hits.sum(axis=1) % 2 == 1
    i, j = i[inside], j[inside]

    offsets = z - z[:, None]
    left = (offsets[i, j].conj()[:, None] * offsets[i]).imag > 0
    sides = np.sign(edges.imag * offsets.real - edges.real * offsets.imag)
    clear = ~((left != np.roll(left, -1, axis=1)) & (sides[i] * sides[j] < 0)).any(axis=1)

    graph = np.zeros((points, points))
    i = np.append(i[clear], np.arange(points))
    j = np.append(j[clear], (np.arange(points) + 1) % points)
    graph[i, j] = abs(offsets[i, j])
    lengths, previous = csgraph.shortest_path(graph, directed=False, return_predecessors=True)
    return lengths, np.maximum(previous.T, 0)


def idsc(contour):
    """(points, 60) histograms."""
    points = len(contour)
    z = contour[:, 0] + 1j * contour[:, 1]
    lengths, first = inner_paths(contour)
    others = ~np.eye(points, dtype=bool)
    rings = np.digitize(lengths / lengths[others].mean(), [1 / 8, 1 / 4, 1 / 2, 1])
    sense = np.sign((z.conj() * np.roll(z, -1)).imag.sum())
    tangents = (np.roll(z, -1) - np.roll(z, 1)) * sense
    angles = np.angle((z[first] - z[:, None]) * tangents.conj()[:, None])
    cells = np.arange(points)[:, None] * 60 + rings * 12 + np.rint(angles * 6 / np.pi) % 12
    counts = np.bincount(cells[others].astype(int), minlength=points * 60)
    return counts.reshape(points, 60) / (points - 1)


def person_chance(flanked, width):
    """Two rounds of Bayes' rule on 512 colours in each of four strips."""
    height, flank = len(flanked), (flanked.shape[1] - width) // 2
    colours = (flanked // 32) @ [64, 8, 1] + np.arange(height)[:, None] * 4 // height * 512
    everything = np.bincount(colours.ravel(), minlength=2048)
    colours = colours[:, flank:-flank]
    chance = prior = body_prior(height, width)
    for _ in range(2):
        person = np.bincount(colours.ravel(), chance.ravel(), 2048)
        counts = np.stack([person, everything - person]).reshape(2, 4, 512)
        shares = (counts / counts.sum(axis=2, keepdims=True) + 1e-4).reshape(2, -1)
        odds = prior / (1 - prior) * ((shares[0] / shares[1]) ** 2)[colours]
        chance = odds / (1 + odds)
    return chance.astype(np.float32)


def contour(mask, points):
    """For a mask with square pixels, taller than wide. Following the border is OpenCV's work."""
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    pixels = max(outlines, key=cv2.contourArea)[:, 0] + 0.5 - np.array(mask.shape[::-1]) / 2
    ring = ndimage.uniform_filter1d(pixels, 3, axis=0, mode="wrap") / len(mask)
    ring = np.vstack([ring, ring[:1]])
    along = np.append(0, np.hypot(*np.diff(ring, axis=0).T).cumsum())
    stops = np.linspace(0, along[-1], points, endpoint=False)
    return np.stack([np.interp(stops, along, axis) for axis in ring.T], 1)


def contours(flanked, width, levels, points):
    """Both low bands' contours."""
    (pair,) = magnitudes(person_chance(flanked, width), levels, "L").values()
    return [contour(mask, points) for mask in pair > 2**levels / np.sqrt(2) / 2]
