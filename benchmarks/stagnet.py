"""How much faster the batched graph trains than the same network written one edge at a time."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gac.stagnet.batch import Batch, Chunk
from gac.stagnet.network import Sizes
from gac.stagnet.settings import StagNetSettings
from gac.stagnet.trainer import new_network
from tests.stagnet.clips import make_clip, timelines_of, wander
from tests.stagnet.literal import run_literally

PEOPLE, FRAMES, CLASSES = 12, 10, 8
SETTINGS = StagNetSettings(step_s=0.1, max_people=PEOPLE)
LITERAL_CLIPS = 2
"""The literal version costs the same for each clip, so a few stand for a batch."""
REPEATS = 3


def run(data: Path | None) -> dict:
    """Clips trained on per CPU second by each version, and their ratio. It needs no `data`."""
    rng = np.random.default_rng(0)
    clips = [make_clip(rng, wander(rng, FRAMES, PEOPLE)) for _ in range(SETTINGS.batch_size)]
    timelines = timelines_of(clips, SETTINGS)
    network = new_network(Sizes(timelines[0].widths, {"classes": CLASSES}), SETTINGS)
    optimiser = torch.optim.AdamW(network.parameters())

    def batched() -> Tensor:
        chunks = [Chunk.at(timeline, 0, SETTINGS) for timeline in timelines]
        return network(Batch.of(chunks, torch.device("cpu"))).scores

    def literal() -> Tensor:
        return torch.stack([run_literally(network, line)[0] for line in timelines[:LITERAL_CLIPS]])

    def clips_per_s(forward: Callable[[], Tensor]) -> float:
        started_s = time.process_time()
        optimiser.zero_grad()
        scores = forward()
        torch.nn.functional.cross_entropy(scores, torch.arange(len(scores)) % CLASSES).backward()
        optimiser.step()
        return len(scores) / (time.process_time() - started_s)

    fast, slow = (max(clips_per_s(each) for _ in range(REPEATS)) for each in (batched, literal))
    return {
        "people": PEOPLE,
        "frames": FRAMES,
        "batched_clips_per_s": fast,
        "literal_clips_per_s": slow,
        "ratio": fast / slow,
    }
