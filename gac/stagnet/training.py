"""A whole fit: a run that finds when to stop, and the run that is kept."""

import math
from collections.abc import Mapping
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from gac.stagnet.checkpoint import Checkpoint, Progress
from gac.stagnet.examples import Examples
from gac.stagnet.schedule import planned_epochs, schedule, updates_per_epoch
from gac.stagnet.trainer import Trainer
from gac.stagnet.validation import (
    best_temperature,
    held_out_loss,
    held_out_scores,
    validation_split,
)

GOING_ON = 1.25
"""Without `refit`, training goes on to this many times the epochs that were validated. The added
part is the last fifth, which the averaged weights stand for."""


def train(examples: Examples, device: torch.device) -> dict[str, np.ndarray]:
    """The `Sizes` and weights of a network trained on all examples, its epochs and temperature.

    Where there is enough to validate on, a first run finds the number of epochs and the
    temperature. The second then learns from the validation clips too, which a small dataset
    cannot spare.
    """
    settings, sizes = examples.settings, examples.sizes()
    checkpoint = Checkpoint(examples.lessons.checkpoint)
    progress, state = checkpoint.load()
    everything = np.arange(len(examples.labels))

    def resume(index: np.ndarray, state: Mapping[str, Tensor]) -> Trainer:
        trainer = Trainer(examples, index, sizes, device)
        if progress.updates:
            trainer.restore(state)
        return trainer

    split = validation_split(examples.labels, examples.groups, settings)
    if split and settings.patience and progress.validating:
        trainer = resume(split[0], state)
        done = _run_validated(trainer, *split, progress, checkpoint)
        per_epoch = updates_per_epoch(len(everything), settings.batch_size)
        progress.updates, state = (0 if settings.refit else done * per_epoch), trainer.state()

    progress.validating = False
    trainer = resume(everything, state)
    for update in islice(schedule(everything, settings, progress.epochs), progress.updates, None):
        trainer.apply(update)
        progress.updates += 1
        checkpoint.save_if_due(progress, trainer.state)

    weights = trainer.averaged.state_dict()
    epochs = min(planned_epochs(len(everything), settings), progress.epochs or math.inf)
    return {
        **sizes.tensors(),
        **{f"network.{name}": values.cpu().numpy() for name, values in weights.items()},
        "epochs": np.array([epochs]),
        "temperature": np.array([progress.temperature]),
    }


def _run_validated(
    trainer: Trainer, kept: np.ndarray, held: np.ndarray, progress: Progress, checkpoint: Checkpoint
) -> int:
    """Train on `kept` until `held` stops improving, and say for how many epochs that was.

    `progress` gets the epochs and temperature of the final run: after the best epoch if that run
    starts afresh, and else after the last.
    """
    examples, settings = trainer.examples, trainer.settings
    labels = torch.from_numpy(examples.labels[held])
    most = planned_epochs(len(kept), settings)
    if not settings.refit:
        most = max(1, int(planned_epochs(len(examples.labels), settings) / GOING_ON))
    for update in islice(schedule(kept, settings, most), progress.updates, None):
        trainer.apply(update)
        progress.updates += 1
        if update.ends_epoch:
            scores = held_out_scores(trainer.averaged, examples, held)
            loss = held_out_loss(scores, labels)
            if progress.least_loss is None or loss < progress.least_loss:
                progress.best_epoch, progress.least_loss = update.epoch, loss
            if progress.best_epoch == update.epoch or not settings.refit:
                progress.epochs = math.ceil(update.epoch * (1 if settings.refit else GOING_ON))
                progress.temperature = best_temperature(scores, labels)
            if update.epoch == most or update.epoch - progress.best_epoch >= settings.patience:
                break
        checkpoint.save_if_due(progress, trainer.state)
    return update.epoch
