"""Reads whole timelines of any length, a bounded batch of chunks at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Self

import numpy as np
import torch

from gac.rows import SCENE
from gac.stagnet.batch import Batch, Chunk, covering_chunks
from gac.stagnet.crowd import team_members
from gac.stagnet.network import StagNet
from gac.stagnet.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Reading:
    """The network's `Output` for one chunk, without padding: k people and t steps.

    Attributes:
        present, boxes: (k, t) and (k, t, 4), as in `Batch`.
        team: (k, t): 0 on the left, 1 on the right.
    """

    chunk: Chunk
    present: np.ndarray
    boxes: np.ndarray
    team: np.ndarray
    scores: np.ndarray
    person_weights: np.ndarray
    step_weights: np.ndarray
    heads: dict[str, np.ndarray]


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


def read(network: StagNet, timelines: Iterable[Timeline]) -> Iterator[list[Reading]]:
    """The readings of each timeline, from a network in evaluation mode.

    It runs in float32 on any device, so that a GPU and a CPU score an archive alike.
    """
    for _, items in groupby(_read_chunks(network, timelines), key=lambda item: item[0]):
        yield [reading for _, reading in items]


def _read_chunks(network: StagNet, timelines: Iterable[Timeline]) -> Iterator[tuple[int, Reading]]:
    """The reading of each chunk, with the position of its timeline."""
    device = network.group_head.weight.device
    pending = (
        (index, chunk)
        for index, timeline in enumerate(timelines)
        for chunk in covering_chunks(timeline, network.settings)
    )
    while items := list(islice(pending, network.settings.batch_size)):
        batch = Batch.of([chunk for _, chunk in items], device)
        with torch.no_grad():
            output = network(batch)
        team = team_members(batch.boxes, batch.present)[:, 1]
        by_person = [
            values.cpu().numpy()
            for values in (batch.present, batch.boxes, team, output.person_weights)
        ]
        scores, beta = output.scores.cpu().numpy(), output.step_weights.cpu().numpy()
        heads = {name: values.cpu().numpy() for name, values in output.heads.items()}
        for row, (index, chunk) in enumerate(items):
            people, steps = slice(len(chunk.track_id)), slice(len(chunk.time_s))
            present, boxes, side, alpha = (values[row, people, steps] for values in by_person)
            cuts = {"relations": (people, people, steps), "teams": ()}
            own = {name: heads[name][row][cuts.get(name, (people, steps))] for name in heads}
            reading = Reading(
                chunk, present, boxes, side, scores[row], alpha, beta[row, steps], own
            )
            yield index, reading
