"""A network in training: its updates, the averaging of its weights, and its state."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from gac.stagnet.augmentation import jittered
from gac.stagnet.batch import Batch, chunk_along
from gac.stagnet.examples import Examples
from gac.stagnet.loss import (
    attention_loss,
    balancing_weights,
    group_loss,
    group_shares,
    head_losses,
)
from gac.stagnet.network import TOP_LAYERS, Sizes, StagNet
from gac.stagnet.replicas import rank_and_count
from gac.stagnet.schedule import Update
from gac.stagnet.settings import StagNetSettings

AVERAGING = 5
"""Update n moves the averaged weights 5 / (n + 4) of the way, so that they stand for about the
last fifth of training, however long it is."""

MAX_GRADIENT_NORM = 1.0

FIRST_LOSS_SCALE = 1024.0
"""Torch's own start overflows float16, and a short run cannot spare the skipped updates."""

RMSPROP_MEMORY = 0.9
"""As in TensorFlow, which the paper used."""


class Trainer:
    """Learns from the examples at `index`. `averaged` is the network to use.

    An update's random draws depend only on the seed and its number, so resuming needs no
    generator's state.
    """

    def __init__(
        self, examples: Examples, index: np.ndarray, sizes: Sizes, device: torch.device
    ) -> None:
        self.examples, self.settings, self.device = examples, examples.settings, device
        self.weights = torch.zeros(len(examples.labels))
        labels, groups = torch.tensor(examples.labels[index]), torch.tensor(examples.groups[index])
        shares = group_shares(labels, groups, self.settings.group_balance)
        self.weights[index] = balancing_weights(labels, shares)
        network = new_network(sizes, self.settings)
        self.averaged = deepcopy(network).to(device).eval()
        self.network = network.to(device)
        self.replica: nn.Module = network
        if distributed.is_initialized():
            # Which parameters have a say depends on the settings, and on a batch's length.
            self.replica = DistributedDataParallel(network, find_unused_parameters=True)
        self.optimiser = _optimiser(network, self.settings)
        self.mixed_precision = device.type == "cuda"
        self.scaler = torch.GradScaler(device.type, FIRST_LOSS_SCALE, enabled=self.mixed_precision)

    def apply(self, update: Update) -> None:
        """Take one step. Each process of a distributed run takes it with its share of the clips."""
        rank, processes = rank_and_count()
        rng = np.random.default_rng([self.settings.seed, update.number])
        draws = rng.random((len(update.index), 2))
        share = np.arange(rank, len(update.index), processes)
        # Gradients are averaged over processes, and one that has no clip must still take part.
        weight = len(share) * processes / len(update.index)
        share = share if len(share) else np.array([0])
        self.optimiser.zero_grad()
        with seeded(int(rng.integers(2**32)) + rank, self.device):
            loss = weight * self._loss(update.index[share], *draws[share].T)
        self.scaler.scale(loss).backward()
        self._step(update)

    def state(self) -> dict[str, Tensor]:
        """All that the updates so far have changed."""
        parts = {"network": self.network.state_dict(), "averaged": self.averaged.state_dict()}
        parts["scaler"] = {
            name: torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
            for name, value in self.scaler.state_dict().items()
        }
        for position, moments in self.optimiser.state_dict()["state"].items():
            parts[str(position)] = moments
        return {f"{part}/{name}": parts[part][name] for part in parts for name in parts[part]}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """The inverse of `state`."""
        parts: dict[str, dict[str, Tensor]] = {"scaler": {}}
        for key, values in state.items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = values
        self.network.load_state_dict(parts.pop("network"))
        self.averaged.load_state_dict(parts.pop("averaged"))
        scaler = {name: value.item() for name, value in parts.pop("scaler").items()}
        if scaler:  # A run that began on a CPU has none.
            self.scaler.load_state_dict(scaler)
        moments = {int(position): values for position, values in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    def _loss(self, index: np.ndarray, along: np.ndarray, coin: np.ndarray) -> Tensor:
        """Eq. 9 for some examples. Two draws in [0, 1) for each say how it is cut and mirrored."""
        examples, settings = self.examples, self.settings
        mirrored_labels = examples.mirrored_labels(index)
        mirror = (mirrored_labels >= 0) & (coin < 0.5)
        labels = np.where(mirror, mirrored_labels, examples.labels[index])
        timelines = map(examples.timeline, index.tolist(), mirror.tolist())
        chunks = [chunk_along(*pair, settings) for pair in zip(timelines, along, strict=True)]
        batch = Batch.of(chunks, self.device)
        if settings.jitter:
            batch = jittered(batch, settings.jitter)
        with torch.autocast(self.device.type, enabled=self.mixed_precision):
            output = self.replica(batch)

        def tensor(values: np.ndarray) -> Tensor:
            return torch.as_tensor(values, dtype=torch.int64, device=self.device)

        teams = examples.lessons.teams
        heads = head_losses(output.heads, batch, None if teams is None else tensor(teams[labels]))
        weights = self.weights[index].to(self.device)
        return (
            group_loss(output.scores, tensor(labels), weights, settings.label_smoothing)
            + settings.person_loss_weight * sum(heads.values())
            + attention_loss(output, batch, self.network.attention_weights(), settings)
        )

    def _step(self, update: Update) -> None:
        if update.top_only:
            for name, parameter in self.network.named_parameters():
                if not name.startswith(TOP_LAYERS):
                    parameter.grad = None
        (group,) = self.optimiser.param_groups
        group["lr"] = update.learning_rate
        self.scaler.unscale_(self.optimiser)
        nn.utils.clip_grad_norm_(group["params"], MAX_GRADIENT_NORM)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        for mean, latest in zip(self.averaged.parameters(), group["params"], strict=True):
            mean.detach().lerp_(latest.detach(), AVERAGING / (AVERAGING + update.number))


def new_network(sizes: Sizes, settings: StagNetSettings) -> StagNet:
    """An untrained network on the CPU, whose weights the seed decides."""
    with seeded(settings.seed, torch.device("cpu")):
        return StagNet(sizes, settings)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators for the CPU and `device`, and put them back afterwards."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield


def _optimiser(network: StagNet, settings: StagNetSettings) -> torch.optim.Optimizer:
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.optimiser == "rmsprop":
        return torch.optim.RMSprop(network.parameters(), rate, RMSPROP_MEMORY, weight_decay=decay)
    return torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
