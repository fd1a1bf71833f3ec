"""The terms of the joint objective (Eq. 9).

Each is a mean over chunks, so the loss of a batch is the same however processes share it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss

from gac.stagnet.batch import Batch
from gac.stagnet.network import Output
from gac.stagnet.settings import StagNetSettings

SMALL_OFFSET = 0.05
"""As a share of the box. An offset's loss is quadratic below this, and linear above."""


def balancing_weights(labels: Tensor, shares: Tensor | None = None) -> Tensor:
    """(n,) weights with mean 1, under which each class in `labels` counts the same.

    Within a class they are in proportion to the (n,) `shares`, or else equal.
    """
    shares = torch.ones(len(labels)) if shares is None else shares
    weights = shares / labels.bincount(shares)[labels]
    return weights / weights.mean()


def group_shares(labels: Tensor, groups: Tensor, balance: float) -> Tensor:
    """(n,): the number of clips with the same class and group, to the power of -`balance`."""
    _, cell, counts = torch.stack([labels, groups]).unique(
        dim=1, return_inverse=True, return_counts=True
    )
    return counts[cell].float() ** -balance


def group_loss(scores: Tensor, labels: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """The mean over (n, classes) scores of weight times cross-entropy."""
    losses = cross_entropy(scores, labels, reduction="none", label_smoothing=smoothing)
    return (weights * losses).mean()


def head_losses(heads: dict[str, Tensor], batch: Batch, teams: Tensor | None) -> dict[str, Tensor]:
    """By head, the loss over what is labelled. `teams` is the (B, 2) activities of the teams."""
    losses = {}
    for name, column in (("actions", "action"), ("group_activities", "group_activity")):
        if name in heads:
            losses[name] = _class_loss(heads[name], batch.people[column])
    if "offsets" in heads:
        offset, known = batch.people["offset"].split(4, -1)
        errors = smooth_l1_loss(heads["offsets"], offset, reduction="none", beta=SMALL_OFFSET)
        losses["offsets"] = _mean(errors.sum(-1), known[..., 0])
    if "relations" in heads:
        losses["relations"] = _relation_loss(heads["relations"], batch.people["group"])
    if "teams" in heads and teams is not None:
        losses["teams"] = _class_loss(heads["teams"], teams)
    return losses


def attention_loss(
    output: Output, batch: Batch, matrices: Sequence[Tensor], settings: StagNetSettings
) -> Tensor:
    """The mean over chunks of l1 sum_k (1 - mean_t alpha)² + l2 mean_t |beta| + l3 |W|_1."""
    lengths = batch.steps.sum(1)
    neglect = 1 - output.person_weights.sum(2) / lengths[:, None]
    spatial = (neglect.square() * batch.present.any(2)).sum(1)
    temporal = output.step_weights.sum(1) / lengths
    return (
        settings.spatial_penalty * spatial.mean()
        + settings.temporal_penalty * temporal.mean()
        + settings.attention_penalty * sum(matrix.abs().sum() for matrix in matrices)
    )


def _relation_loss(log_odds: Tensor, groups: Tensor) -> Tensor:
    one, other = groups[:, :, None], groups[:, None]
    distinct = ~torch.eye(groups.shape[1], dtype=torch.bool, device=groups.device)[..., None]
    losses = binary_cross_entropy_with_logits(log_odds, (one == other).float(), reduction="none")
    return _mean(losses, (one >= 0) & (other >= 0) & distinct)


def _class_loss(scores: Tensor, labels: Tensor) -> Tensor:
    """The cross-entropy of (B, ..., classes) scores, where the (B, ...) labels are not -1."""
    losses = cross_entropy(
        scores.flatten(0, -2), labels.flatten(), reduction="none", ignore_index=-1
    )
    return _mean(losses.view_as(labels), labels >= 0)


def _mean(losses: Tensor, known: Tensor) -> Tensor:
    """The mean over chunks of each one's mean known loss, which is 0 if it has none."""
    return ((losses * known).flatten(1).sum(1) / known.flatten(1).sum(1).clamp(min=1)).mean()
