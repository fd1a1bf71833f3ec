"""A whole fit: a run that finds when to stop, and the run that is kept."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from gac.stagnet.checkpoint import Checkpoint, Progress
from gac.stagnet.examples import Examples
from gac.stagnet.network import StagNet
from gac.stagnet.schedule import Update, schedule
from gac.stagnet.trainer import Trainer
from gac.stagnet.validation import (
    best_temperature,
    held_out_loss,
    held_out_scores,
    validation_split,
)


def train(examples: Examples, groups: np.ndarray, device: torch.device) -> dict[str, np.ndarray]:
    """The `Sizes` and weights of a network trained on all examples, its epochs and temperature.

    Where there is enough to validate on, a first run finds the number of epochs and the
    temperature. The second then learns from the validation clips too, which a small dataset
    cannot spare.
    """
    settings, sizes = examples.settings, examples.sizes()
    checkpoint = Checkpoint(examples.lessons.checkpoint)
    progress, state = checkpoint.load()

    def start(index: np.ndarray, epochs: int | None) -> tuple[Trainer, Iterator[Update]]:
        trainer = Trainer(examples, index, sizes, device)
        if progress.updates:
            trainer.restore(state)
        return trainer, islice(schedule(index, settings, epochs), progress.updates, None)

    split = validation_split(examples.labels, groups, settings) if settings.patience else None
    if split and progress.validating:
        trainer, updates = start(split[0], None)
        for update in updates:
            if update.top_only:
                break
            trainer.apply(update)
            if update.ends_epoch:
                progress = _validated(progress, update.epoch, trainer.averaged, examples, split[1])
                if update.epoch - (progress.epochs or 0) >= settings.patience:
                    break
            progress.updates += 1
            checkpoint.save_if_due(progress, trainer.state)
        progress.updates = 0

    progress.validating = False
    everything = np.arange(len(groups))
    trainer, updates = start(everything, progress.epochs)
    for update in updates:
        trainer.apply(update)
        progress.updates += 1
        checkpoint.save_if_due(progress, trainer.state)

    weights = trainer.averaged.state_dict()
    epochs = max(u.epoch for u in schedule(everything, settings, progress.epochs) if not u.top_only)
    return {
        **sizes.tensors(),
        **{f"network.{name}": values.cpu().numpy() for name, values in weights.items()},
        "epochs": np.array([epochs]),
        "temperature": np.array([progress.temperature]),
    }


def _validated(
    progress: Progress, epoch: int, network: StagNet, examples: Examples, held: np.ndarray
) -> Progress:
    """The progress, with this epoch as the best if it is."""
    scores = held_out_scores(network, examples, held)
    labels = torch.from_numpy(examples.labels[held])
    loss = held_out_loss(scores, labels)
    if progress.loss is not None and not loss < progress.loss:
        return progress
    return replace(progress, epochs=epoch, loss=loss, temperature=best_temperature(scores, labels))
