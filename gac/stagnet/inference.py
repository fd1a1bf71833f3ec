"""Reads whole timelines of any length, a bounded batch of chunks at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Self

import numpy as np
import torch

from gac.rows import SCENE
from gac.stagnet.batch import Batch, Chunk, covering_chunks
from gac.stagnet.network import StagNet
from gac.stagnet.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Reading:
    """The network's `Output` for one chunk, without padding: (classes,), (k, t) and (t,)."""

    chunk: Chunk
    scores: np.ndarray
    person_weights: np.ndarray
    step_weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Verdict:
    """The answer for one timeline.

    Attributes:
        scores: (classes,): the mean of all steps' scores, weighted by beta (Eq. 7).
        key_track: The track with the greatest sum over steps of alpha times beta, or `SCENE`.
        key_time_s: The step with the greatest beta.
    """

    scores: np.ndarray
    key_track: int
    key_time_s: float

    @classmethod
    def of(cls, readings: Sequence[Reading]) -> Self:
        """Combine the chunks of one timeline."""
        scores = np.average(
            [reading.scores for reading in readings],
            axis=0,
            weights=[reading.step_weights.sum() for reading in readings],
        )
        track_id = np.concatenate([reading.chunk.track_id for reading in readings])
        attention = np.concatenate([each.person_weights @ each.step_weights for each in readings])
        tracks, slot = np.unique(track_id, return_inverse=True)
        key_track = tracks[np.bincount(slot, attention).argmax()] if len(tracks) else SCENE
        peak = max(readings, key=lambda reading: reading.step_weights.max())
        return cls(scores, int(key_track), float(peak.chunk.time_s[peak.step_weights.argmax()]))


def judge(network: StagNet, timelines: Iterable[Timeline]) -> list[Verdict]:
    """A verdict on each timeline, from a network in evaluation mode.

    It runs in float32 on any device, so that a GPU and a CPU score an archive alike.
    """
    by_timeline = groupby(_read(network, timelines), key=lambda item: item[0])
    return [Verdict.of([reading for _, reading in items]) for _, items in by_timeline]


def _read(network: StagNet, timelines: Iterable[Timeline]) -> Iterator[tuple[int, Reading]]:
    """The reading of each chunk, with the position of its timeline."""
    device = network.group_head.weight.device
    pending = (
        (index, chunk)
        for index, timeline in enumerate(timelines)
        for chunk in covering_chunks(timeline, network.settings)
    )
    while items := list(islice(pending, network.settings.batch_size)):
        with torch.no_grad():
            output = network(Batch.of([chunk for _, chunk in items], device))
        scores = output.scores.cpu().numpy()
        alpha, beta = output.person_weights.cpu().numpy(), output.step_weights.cpu().numpy()
        for row, (index, chunk) in enumerate(items):
            people, steps = len(chunk.track_id), len(chunk.time_s)
            yield index, Reading(chunk, scores[row], alpha[row, :people, :steps], beta[row, :steps])
