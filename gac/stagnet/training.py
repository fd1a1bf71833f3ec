"""Fits the network: the updates, the averaging of weights, and when to stop."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold

from gac.stagnet.batch import Batch, random_chunk
from gac.stagnet.inference import judge
from gac.stagnet.loss import attention_loss, balancing_weights, group_loss
from gac.stagnet.network import StagNet
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.timeline import Timeline

MIN_UPDATES_PER_EPOCH = 6
"""A small dataset gets smaller batches, or it would get too few updates to learn."""

MIN_VALIDATION_CLIPS = 20
MIN_VALIDATION_GROUPS = 2
"""With less than these, the validation loss says more about the draw than about the epoch."""

AVERAGING = 5
"""Update n moves the averaged weights 5 / (n + 4) of the way, so that they stand for about the
last fifth of training, however long it is."""

MAX_GRADIENT_NORM = 1.0

FIRST_LOSS_SCALE = 1024.0
"""Torch's own start overflows float16, and a short run cannot spare the skipped updates."""


@dataclass(frozen=True, eq=False)
class Examples:
    """n timelines, their (n,) int64 labels, and by stage the width of their features."""

    timelines: Sequence[Timeline]
    labels: np.ndarray
    widths: Mapping[str, int]

    def take(self, index: np.ndarray) -> Self:
        """The examples at some positions."""
        return type(self)([self.timelines[i] for i in index], self.labels[index], self.widths)


class Trainer:
    """A network in training, with its optimiser. `averaged` is the network to use."""

    def __init__(self, examples: Examples, settings: StagNetSettings, device: torch.device) -> None:
        self.examples, self.settings, self.device = examples, settings, device
        self.labels = torch.as_tensor(examples.labels, device=device)
        self.weights = balancing_weights(self.labels)
        network = StagNet(examples.widths, int(examples.labels.max()) + 1, settings)
        self.averaged = deepcopy(network).to(device).eval()
        self.network = network.to(device)
        self.optimiser = torch.optim.AdamW(
            network.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self.mixed_precision = device.type == "cuda"
        self.scaler = torch.GradScaler(device.type, FIRST_LOSS_SCALE, enabled=self.mixed_precision)
        self.rng = np.random.default_rng(settings.seed)
        self.updates = 0

    def run_epoch(self) -> None:
        """Learn from one chunk of every example."""
        count = len(self.labels)
        batches = max(math.ceil(count / self.settings.batch_size), MIN_UPDATES_PER_EPOCH)
        for index in np.array_split(self.rng.permutation(count), min(batches, count)):
            self._update(self._loss(index))

    def _loss(self, index: np.ndarray) -> torch.Tensor:
        settings = self.settings
        chunks = [random_chunk(self.examples.timelines[i], settings, self.rng) for i in index]
        batch = Batch.of(chunks, self.device)
        with torch.autocast(self.device.type, enabled=self.mixed_precision):
            output = self.network(batch)
        labels, weights = self.labels[index], self.weights[index]
        group = group_loss(output.scores, labels, weights, settings.label_smoothing)
        return group + attention_loss(output, batch, self.network.attention_weights(), settings)

    def _update(self, loss: torch.Tensor) -> None:
        self.optimiser.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimiser)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        for mean, latest in zip(self.averaged.parameters(), self.network.parameters(), strict=True):
            mean.detach().lerp_(latest.detach(), AVERAGING / (AVERAGING + self.updates))
        self.updates += 1


def train(
    examples: Examples, groups: np.ndarray, settings: StagNetSettings, device: torch.device
) -> tuple[StagNet, int]:
    """A network trained on all of `examples`, and for how many epochs.

    Where there is enough to validate on, a first run finds the number of epochs. The second then
    learns from the validation clips too, which a small dataset cannot spare.
    """
    epochs = settings.epochs
    if settings.patience and (split := validation_split(examples.labels, groups, settings)):
        with seeded(settings.seed, device):
            trainer = Trainer(examples.take(split[0]), settings, device)
            epochs = best_epoch(_validation_losses(trainer, examples.take(split[1])), settings)
    with seeded(settings.seed, device):
        trainer = Trainer(examples, settings, device)
        for _ in range(epochs):
            trainer.run_epoch()
    return trainer.averaged, epochs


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


def best_epoch(losses: Iterator[float], settings: StagNetSettings) -> int:
    """The epoch, from 1, with the least loss. Reads no further than patience allows."""
    best, least = 1, math.inf
    for epoch, loss in enumerate(losses, start=1):
        if loss < least:
            best, least = epoch, loss
        elif epoch - best >= settings.patience:
            break
    return best


def _validation_losses(trainer: Trainer, held: Examples) -> Iterator[float]:
    """Train an epoch and give the loss on `held`, up to the most epochs allowed."""
    labels = torch.as_tensor(held.labels)
    weights = balancing_weights(labels)
    for _ in range(trainer.settings.epochs):
        trainer.run_epoch()
        scores = np.stack([verdict.scores for verdict in judge(trainer.averaged, held.timelines)])
        yield group_loss(torch.from_numpy(scores), labels, weights, smoothing=0).item()


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators for the CPU and `device`, and put them back afterwards."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield
