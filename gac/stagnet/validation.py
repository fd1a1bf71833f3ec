"""What held-out groups decide: when to stop, and how confident to be."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from sklearn.model_selection import StratifiedGroupKFold
from torch import Tensor, distributed

from gac.stagnet.examples import Examples
from gac.stagnet.inference import Verdict, read
from gac.stagnet.loss import balancing_weights, group_loss
from gac.stagnet.network import StagNet
from gac.stagnet.replicas import rank_and_count
from gac.stagnet.settings import StagNetSettings

MIN_VALIDATION_CLIPS = 20
MIN_VALIDATION_GROUPS = 2
"""With less than these, the validation loss says more about the draw than about the epoch."""

TEMPERATURES = (0.2, 20.0)


def validation_split(
    labels: np.ndarray, groups: np.ndarray, settings: StagNetSettings
) -> tuple[np.ndarray, np.ndarray] | None:
    """Positions to train and to validate on: whole groups, with every class on both sides.

    None if the data is too small for that.
    """
    folds, counts = settings.validation_folds, np.bincount(labels)
    if len(np.unique(groups)) < folds * MIN_VALIDATION_GROUPS or counts.min() < folds:
        return None
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=settings.seed)
    for kept, held in splitter.split(labels, labels, groups):
        if (
            MIN_VALIDATION_CLIPS <= len(held) <= len(kept)
            and len(np.unique(groups[held])) >= MIN_VALIDATION_GROUPS
            and len(np.intersect1d(labels[kept], labels[held])) == len(counts)
        ):
            return kept, held
    return None


def held_out_scores(network: StagNet, examples: Examples, held: np.ndarray) -> Tensor:
    """(n, classes) scores, on the CPU, of the examples at `held`. Processes share the work."""
    rank, processes = rank_and_count()
    scores = torch.zeros(len(held), network.group_head.out_features)
    share = range(rank, len(held), processes)
    timelines = (examples.timeline(int(held[row])) for row in share)
    for row, readings in zip(share, read(network, timelines), strict=True):
        scores[row] = torch.from_numpy(Verdict.of(readings).scores)
    if processes > 1:
        scores = scores.to(network.group_head.weight.device)
        distributed.all_reduce(scores)
    return scores.cpu()


def held_out_loss(scores: Tensor, labels: Tensor, smoothing: float = 0.0) -> float:
    """Cross-entropy, with every class weighing the same."""
    return group_loss(scores, labels, balancing_weights(labels), smoothing).item()


def best_temperature(scores: Tensor, labels: Tensor) -> float:
    """The divisor of (n, classes) held-out scores that gives the least loss."""
    count, classes = scores.shape
    smoothing = classes / (count + classes)  # Laplace's rule: n right of n is no certainty.

    def loss(log_temperature: float) -> float:
        return held_out_loss(scores.double() / np.exp(log_temperature), labels, smoothing)

    return float(np.exp(minimize_scalar(loss, bounds=np.log(TEMPERATURES)).x))
