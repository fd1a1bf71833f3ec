"""Tuning a backbone to a dataset, through temporary heads that classify its crops."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gac.appearance.augmenting import augment
from gac.appearance.cutting import Cutter
from gac.appearance.encoder import Encoder
from gac.appearance.examples import Example, Targets, TuningSample, choose_examples
from gac.appearance.settings import AppearanceSettings, FinetuneSettings
from gac.device import best_device
from gac.errors import GacError

__all__ = ["TuningSample", "finetune"]

_BATCH_LENGTH = 32
_HEAD_RATE_FACTOR = 10
_WARM_UP_SHARE = 0.1
_MAX_GRADIENT_NORM = 1.0


def finetune(
    weights: Path,
    target: Path,
    samples: Iterable[TuningSample],
    count: int,
    classes: int,
    actions: int,
    appearance: AppearanceSettings,
    settings: FinetuneSettings,
) -> None:
    """Tune the timm model in `weights` to `count` samples, and write it into the folder `target`.

    Scenes learn their sample's class, one of `classes`. So do people, unless they are annotated
    with one of `actions`.
    """
    rng = np.random.default_rng(settings.seed)
    # Not the process's cached backbone, which extractors share and whose norms are folded away.
    # The copy stays in evaluation mode: batches this small and alike would spoil norms' statistics.
    encoder = Encoder(weights).to(best_device())
    targets, cutter = Targets(classes, actions), Cutter(appearance, encoder.fixed_size)
    examples = choose_examples(samples, count, settings.max_crops, targets, cutter, rng)
    if not examples:
        raise GacError("no training sample has a frame: fine-tuning needs the videos' files")
    encoder.network.to(memory_format=torch.channels_last)
    unfrozen = _unfreeze_end(encoder, settings.unfrozen_share, examples[-1].picture)
    heads = _Heads(encoder.width, targets, examples).to(best_device())
    _train(encoder, unfrozen, heads, examples, settings, rng)
    encoder.save(target)


class _Heads(nn.Module):
    """The temporary classifiers, as one linear layer with a softmax over each head's part."""

    head_of: torch.Tensor
    importance: torch.Tensor

    def __init__(self, width: int, targets: Targets, examples: Sequence[Example]) -> None:
        super().__init__()
        # Random heads would send noise into the pretrained layers before they had learned a thing.
        self.weight = nn.Parameter(torch.zeros(len(targets.heads), width))
        self.bias = nn.Parameter(torch.zeros(len(targets.heads)))
        seen = np.array([example.target for example in examples])
        self.register_buffer("head_of", torch.from_numpy(targets.heads))
        self.register_buffer("importance", torch.from_numpy(targets.weights(seen)))

    def forward(self, features: torch.Tensor, answers: torch.Tensor) -> torch.Tensor:
        """The summed, weighted cross-entropy of (n, width) features and their (n,) targets."""
        # Networks' features differ in scale a hundredfold, and one learning rate must suit all.
        features = functional.layer_norm(features, features.shape[1:])
        logits = functional.linear(features, self.weight, self.bias)
        logits = logits.masked_fill(self.head_of != self.head_of[answers, None], -math.inf)
        return functional.cross_entropy(logits, answers, self.importance, reduction="sum")


def _unfreeze_end(encoder: Encoder, share: float, picture: np.ndarray) -> list[nn.Parameter]:
    """Freeze all but the last `share` of the layers that features come from, and give the rest."""
    # A trial pass tells them from layers that only feed the classifier, like VGG's last two.
    encoder(torch.from_numpy(picture[None]).to(best_device())).sum().backward()
    layers: dict[str, list[nn.Parameter]] = {}
    for name, parameter in encoder.named_parameters():
        if parameter.grad is not None:
            layers.setdefault(name.rpartition(".")[0], []).append(parameter)
    encoder.requires_grad_(False).zero_grad()
    last = list(layers.values())[-math.ceil(share * len(layers)) :]
    unfrozen = [parameter for layer in last for parameter in layer]
    for parameter in unfrozen:
        parameter.requires_grad_()
    return unfrozen


def _train(
    encoder: Encoder,
    unfrozen: list[nn.Parameter],
    heads: _Heads,
    examples: Sequence[Example],
    settings: FinetuneSettings,
    rng: np.random.Generator,
) -> None:
    optimiser = torch.optim.AdamW([{"params": unfrozen}, {"params": [*heads.parameters()]}])
    scaler = torch.amp.GradScaler(enabled=best_device().type == "cuda")
    batches = math.ceil(len(examples) / _BATCH_LENGTH)
    for epoch in range(settings.epochs):
        for step, batch in enumerate(np.array_split(rng.permutation(len(examples)), batches)):
            progress = (epoch + (step + 0.5) / batches) / settings.epochs
            for group, factor in zip(optimiser.param_groups, (1, _HEAD_RATE_FACTOR), strict=True):
                group["lr"] = factor * settings.learning_rate * _rate_share(progress)
            loss = _loss(encoder, heads, [examples[index] for index in batch], rng)
            if not loss.isfinite():
                raise GacError(
                    f"fine-tuning diverged at learning_rate {settings.learning_rate}: lower it"
                )
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_([*unfrozen, *heads.parameters()], _MAX_GRADIENT_NORM)
            scaler.step(optimiser)
            scaler.update()


def _rate_share(progress: float) -> float:
    """The learning rate over its peak, `progress` of the way through: a ramp up, then one down."""
    return min(progress / _WARM_UP_SHARE, (1 - progress) / (1 - _WARM_UP_SHARE))


def _loss(
    encoder: Encoder, heads: _Heads, batch: Sequence[Example], rng: np.random.Generator
) -> torch.Tensor:
    """The batch's mean loss. Scenes and people differ in size, so they take a pass each."""
    device, losses = best_device(), []
    for shape in sorted({example.picture.shape for example in batch}):
        alike = [example for example in batch if example.picture.shape == shape]
        pictures = torch.from_numpy(np.stack([example.picture for example in alike]))
        pictures = augment(pictures.to(device), rng)
        with torch.autocast(device.type, enabled=device.type == "cuda"):
            features = encoder(pictures)
        answers = torch.tensor([example.target for example in alike], device=device)
        losses.append(heads(features, answers))
    return torch.stack(losses).sum() / len(batch)
