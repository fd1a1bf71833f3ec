"""The terms of the joint objective (Eq. 9)."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gac.stagnet.batch import Batch
from gac.stagnet.network import Output
from gac.stagnet.settings import StagNetSettings


def balancing_weights(labels: Tensor) -> Tensor:
    """(n,) weights with mean 1, under which each class in `labels` counts the same."""
    weights = 1 / labels.bincount()[labels]
    return weights / weights.mean()


def group_loss(scores: Tensor, labels: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """The mean over (n, classes) scores of weight times cross-entropy."""
    losses = cross_entropy(scores, labels, reduction="none", label_smoothing=smoothing)
    return (weights * losses).mean()


def attention_loss(
    output: Output, batch: Batch, matrices: Sequence[Tensor], settings: StagNetSettings
) -> Tensor:
    """The mean over chunks of l1 sum_k (1 - mean_t alpha)² + l2 mean_t |beta| + l3 |W|_1."""
    lengths = batch.steps.sum(1)
    neglect = 1 - output.person_weights.sum(2) / lengths[:, None]
    spatial = (neglect.square() * batch.present.any(2)).sum(1)
    temporal = output.step_weights.sum(1) / lengths
    size = torch.stack([matrix.abs().sum() for matrix in matrices]).sum()
    return (
        settings.spatial_penalty * spatial.mean()
        + settings.temporal_penalty * temporal.mean()
        + settings.attention_penalty * size
    )
