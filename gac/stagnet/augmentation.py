"""Other views of a training clip: in a mirror, and through a camera that is set a little apart."""

from dataclasses import replace

import numpy as np
import torch

from gac.classifier import Clip
from gac.motion.descriptor import BLOCKS
from gac.rows import Rows
from gac.stagnet.batch import Batch
from gac.stagnet.geometry import sides

STRETCH = 0.5
"""Of the jitter: how far the zoom differs between x and y."""

BOX_NOISE = 0.2
"""Of the jitter: how far each side of a track's boxes is off, as a share of the box."""


def mirrored(clip: Clip) -> Clip:
    """The clip with left and right swapped, in all but its appearance features."""
    rows = {**clip.rows, "tracks": mirrored_boxes(clip.rows["tracks"], clip.size[0])}
    if "motion" in rows:
        # Only the heading tells left from right. Its bins go round from +x, so a becomes pi - a.
        features = rows["motion"]["features"].copy()
        heading = features[:, BLOCKS["heading"]]
        bins = heading.shape[1]
        heading[:] = heading[:, (bins // 2 - np.arange(bins)) % bins]
        rows["motion"] = _with(rows["motion"], features=features)
    return replace(clip, rows=rows)


def mirrored_boxes(rows: Rows, width: int) -> Rows:
    """Rows with their `box` mirrored in a frame of this width."""
    x1, y1, x2, y2 = rows["box"].T
    return _with(rows, box=np.column_stack([width - x2, y1, width - x1, y2]))


def jittered(batch: Batch, jitter: float) -> Batch:
    """Zoom and shift each chunk, and nudge each track. `jitter` is a standard deviation.

    The draws hold for the whole chunk, so they add no movement.
    """
    chunks, people = batch.track_id.shape

    def noise(*shape: int) -> torch.Tensor:
        return jitter * torch.randn(shape, device=batch.boxes.device)

    size = batch.size[:, None, None].tile(2)
    zoom = (noise(chunks, 1, 1, 1) + STRETCH * noise(chunks, 1, 1, 2)).exp().tile(2)
    boxes = batch.boxes + BOX_NOISE * noise(chunks, people, 1, 4) * sides(batch.boxes).tile(2)
    middle = size * (0.5 + noise(chunks, 1, 1, 2).tile(2))
    return replace(batch, boxes=(boxes - size / 2) * zoom + middle)


def _with(rows: Rows, **columns: np.ndarray) -> Rows:
    return replace(rows, columns=rows.columns | columns)
