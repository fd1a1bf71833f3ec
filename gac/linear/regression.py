"""Logistic regression on blocks of features, tuned on held-out groups."""

from collections.abc import Mapping
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.extmath import randomized_svd

# Each block is scaled to a total variance of 1, so these mean the same whatever its width.
_INVERSE_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
_APPEARANCE_GAINS = (0.25, 0.5, 1.0, 2.0)
_UNTUNED = (10.0, 0.5)
# With fewer groups of some class, validation says more about the groups than about the penalty.
_MIN_GROUPS_TO_TUNE = 3
# The penalty leaves next to no weight on weaker directions, and dropping them makes fits quick.
_MAX_RANK = 256

Fold = tuple[np.ndarray, np.ndarray]


def fit_blocks(
    blocks: Mapping[str, np.ndarray], labels: np.ndarray, groups: np.ndarray, max_folds: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Fit class-weighted, L2-penalised logistic regression to centred (n, width) blocks.

    Returns:
        (classes, width) weights by block, and (classes,) biases. Both sum to zero over classes, so
        a weight tells what speaks for its class against the others.
    """
    bases = {name: _basis(block) for name, block in blocks.items()}
    reduced = np.hstack([blocks[name] @ basis.T for name, basis in bases.items()], dtype=np.float64)
    owner = np.repeat(list(bases), [len(basis) for basis in bases.values()])

    def gains(appearance_gain: float) -> np.ndarray:
        return np.where(owner == "appearance", appearance_gain, 1.0)

    inverse_penalty, gain = _UNTUNED
    if folds := _inner_folds(labels, groups, max_folds):
        inverse_penalty, gain = min(
            product(_INVERSE_PENALTIES, _APPEARANCE_GAINS),
            key=lambda pair: _held_out_loss(reduced * gains(pair[1]), labels, folds, pair[0]),
        )
    model = _fit(reduced * gains(gain), labels, inverse_penalty)
    weights, bias = model.coef_ * gains(gain), model.intercept_
    if len(weights) == 1:  # Two classes come as one row of log-odds.
        weights, bias = np.vstack([-weights, weights]) / 2, np.append(-bias, bias) / 2
    return {name: weights[:, owner == name] @ basis for name, basis in bases.items()}, bias


def _basis(block: np.ndarray) -> np.ndarray:
    """The block's (rank, width) principal directions, scaled to give it unit total variance."""
    _, _, directions = randomized_svd(block, min(_MAX_RANK, *block.shape), n_iter=2, random_state=0)
    return directions / (np.sqrt(block.var(axis=0).sum()) or 1.0)


def _inner_folds(labels: np.ndarray, groups: np.ndarray, max_folds: int) -> list[Fold]:
    """Splits that keep groups whole and train on every class; none if groups are too few."""
    classes = np.unique(labels)
    fewest = min(len(np.unique(groups[labels == label])) for label in classes)
    if fewest < _MIN_GROUPS_TO_TUNE:
        return []
    splits = StratifiedGroupKFold(min(max_folds, fewest)).split(labels, labels, groups)
    return [
        (train, test)
        for train, test in splits
        if len(test) and np.isin(classes, labels[train]).all()
    ]


def _held_out_loss(
    features: np.ndarray, labels: np.ndarray, folds: list[Fold], inverse_penalty: float
) -> float:
    """Cross-entropy on held-out clips, with every class counting alike."""
    probabilities = [
        _fit(features[train], labels[train], inverse_penalty).predict_proba(features[test])
        for train, test in folds
    ]
    truth = np.concatenate([labels[test] for _, test in folds])
    return log_loss(
        truth,
        np.concatenate(probabilities),
        sample_weight=compute_sample_weight("balanced", truth),
        labels=np.unique(labels),
    )


def _fit(features: np.ndarray, labels: np.ndarray, inverse_penalty: float) -> LogisticRegression:
    model = LogisticRegression(C=inverse_penalty, class_weight="balanced", max_iter=2000)
    return model.fit(features, labels)
