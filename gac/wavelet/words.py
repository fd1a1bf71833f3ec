"""The bag of words, which turns a contour's many descriptors into one vector."""

import numpy as np
from sklearn.cluster import KMeans

MAX_FITTED_DESCRIPTORS = 30_000
"""A seeded sample of this many places a few dozen words as well as all of them would."""


def fit_codebook(descriptors: np.ndarray, words: int, seed: int) -> np.ndarray:
    """Cluster (m, d) descriptors by k-means into a (words, d) float32 codebook.

    With no more distinct descriptors than words, each is a word and the spare words repeat them.
    With none, all words are zero.
    """
    if len(descriptors) > MAX_FITTED_DESCRIPTORS:
        rng = np.random.default_rng(seed)
        descriptors = descriptors[rng.choice(len(descriptors), MAX_FITTED_DESCRIPTORS, False)]
    distinct, counts = np.unique(descriptors.astype(np.float32), axis=0, return_counts=True)
    if len(distinct) <= words:
        return np.resize(distinct, (words, descriptors.shape[1]))
    clusters = KMeans(words, n_init=1, random_state=seed).fit(distinct, sample_weight=counts)
    return clusters.cluster_centers_.astype(np.float32)


def bag_of_words(descriptors: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    """Give each word's share of each shape's descriptors, by the least Euclidean distance.

    Args:
        descriptors: (n, points, d).
        codebook: (words, d).

    Returns:
        (n, words) float32. Each row sums to 1.
    """
    shapes, points, _ = descriptors.shape
    words = len(codebook)
    nearest = np.argmin((codebook**2).sum(axis=1) / 2 - descriptors @ codebook.T, axis=2)
    cells = nearest + words * np.arange(shapes)[:, None]
    counts = np.bincount(cells.ravel(), minlength=shapes * words)
    return (counts.reshape(shapes, words) / points).astype(np.float32)
