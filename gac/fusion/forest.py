"""Extremely randomised trees (Geurts et al. 2006), kept as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

# Bounds the model's size, whatever the dataset's.
_MAX_LEAVES = 256


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, in one list.

    Attributes:
        roots: (trees,) int32.
        feature, threshold: (nodes,) int32 and float64: what a node asks.
        children: (nodes, 2) int32: where a sample goes if its feature is at most the threshold,
            and if it is more. A leaf leads to itself.
        shares: (nodes, classes) float32: the training classes that reached the node.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    shares: np.ndarray

    @classmethod
    def fit(cls, samples: np.ndarray, labels: np.ndarray, trees: int, seed: int) -> Self:
        """Grow trees on (n, d) float32 samples, with every class counting alike."""
        model = ExtraTreesClassifier(
            trees, max_leaf_nodes=_MAX_LEAVES, class_weight="balanced", random_state=seed
        )
        return cls.of(model.fit(samples, labels))

    @classmethod
    def of(cls, model: ExtraTreesClassifier) -> Self:
        """The arrays of a fitted model."""
        trees = [estimator.tree_ for estimator in model.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        local = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        itself = np.arange(len(local))[:, None]
        children = np.where(local < 0, itself, local + np.repeat(roots, sizes)[:, None])
        return cls(
            roots.astype(np.int32),
            np.concatenate([tree.feature for tree in trees]).clip(min=0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            children.astype(np.int32),
            np.concatenate([tree.value[:, 0] for tree in trees], dtype=np.float32),
        )

    def votes(self, sample: np.ndarray) -> np.ndarray:
        """(classes,) the mean of the leaves that a (d,) sample reaches."""
        nodes = self.roots
        while True:
            is_more = sample[self.feature[nodes]] > self.threshold[nodes]
            reached = self.children[nodes, is_more.astype(int)]
            if np.array_equal(reached, nodes):
                return self.shares[nodes].mean(axis=0)
            nodes = reached
