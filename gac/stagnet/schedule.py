"""Which clips each update learns from, and how fast. It depends on nothing that training finds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from gac.stagnet.settings import StagNetSettings

MIN_UPDATES_PER_EPOCH = 6
"""A small dataset gets smaller batches, or it would get too few updates to learn."""


@dataclass(frozen=True, eq=False)
class Update:
    """One step of the optimiser.

    Attributes:
        number: From 0.
        index: The positions of its examples.
        epoch: From 1, within its stage.
        ends_epoch: Whether it is the last of its epoch or of its stage.
        top_only: Whether it is of the second stage, which leaves the graph as it is.
    """

    number: int
    index: np.ndarray
    learning_rate: float
    epoch: int
    ends_epoch: bool
    top_only: bool


def schedule(
    index: np.ndarray, settings: StagNetSettings, epochs: int | None = None
) -> Iterator[Update]:
    """The updates of both stages over some examples. `epochs` cuts the first stage short.

    The learning rate falls geometrically, at the pace of a run that is not cut short.
    """
    per_epoch = updates_per_epoch(len(index), settings.batch_size)
    planned = settings.updates or settings.epochs * per_epoch
    stages = (
        (False, settings.batch_size, min(planned, epochs * per_epoch) if epochs else planned),
        (True, settings.top_batch_size, settings.top_updates),
    )
    rng, numbers = np.random.default_rng(settings.seed), count()
    for top_only, batch_size, length in stages:
        per_epoch = updates_per_epoch(len(index), batch_size)
        for done, batch in enumerate(islice(_batches(index, per_epoch, rng), length), start=1):
            number = next(numbers)
            progress = number / max(1, planned + settings.top_updates - 1)
            rate = settings.learning_rate * settings.learning_rate_decay**progress
            ends_epoch = done % per_epoch == 0 or done == length
            yield Update(number, batch, rate, math.ceil(done / per_epoch), ends_epoch, top_only)


def planned_epochs(examples: int, settings: StagNetSettings) -> int:
    """The length of a first stage that is not cut short. Its last epoch may be a part of one."""
    per_epoch = updates_per_epoch(examples, settings.batch_size)
    return math.ceil(settings.updates / per_epoch) or settings.epochs


def updates_per_epoch(examples: int, batch_size: int) -> int:
    """How many batches the examples are dealt into."""
    return min(examples, max(math.ceil(examples / batch_size), MIN_UPDATES_PER_EPOCH))


def _batches(index: np.ndarray, per_epoch: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(rng.permutation(index), per_epoch)
