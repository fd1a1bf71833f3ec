"""What boxes say: where people are, how they stand to each other, and how that changes.

Lengths are in body heights or shares of the frame, so resolution never shows. Boxes are
(..., 4): x1, y1, x2, y2 in pixels.
"""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

EDGE_FEATURES = 6
TEMPORAL_FEATURES = 3 * EDGE_FEATURES
MIN_SIDE_PX = 1.0


def edge_features(source: Tensor, target: Tensor) -> Tensor:
    """The paper's six features of the offset (dx, dy) between two boxes' centres: (..., 6).

    They are |dx|, |dy|, |dx + dy|, sqrt(dx² + dy²), arctan(dy / dx) and arctan2(dy, dx). The
    lengths are in the boxes' mean height, through log(1 + length) so that far people do not
    dominate. The angles are in half turns.
    """
    height = (sides(source)[..., 1:] + sides(target)[..., 1:]) / 2
    dx, dy = ((centre(target) - centre(source)) / height).unbind(-1)
    lengths = torch.stack([dx.abs(), dy.abs(), (dx + dy).abs(), torch.hypot(dx, dy)], -1)
    slope = torch.atan2(torch.where(dx < 0, -dy, dy), dx.abs())
    return torch.cat([lengths.log1p(), torch.stack([slope, torch.atan2(dy, dx)], -1) / math.pi], -1)


@dataclass(frozen=True, eq=False)
class Edges:
    """The E ordered pairs of a batch's people who are ever in view together.

    A list costs what the real pairs cost, where a K x K grid would charge every clip for the
    batch's largest crowd.

    Attributes:
        source, target: (E,) int64 positions among the N = B * K people.
        present: (E, T, 1) bool: whether both are in view.
        features: (E, T, 6) float32; 0 where they are not.
    """

    source: Tensor
    target: Tensor
    present: Tensor
    features: Tensor

    @classmethod
    def between(cls, boxes: Tensor, present: Tensor) -> Self:
        """The edges of (B, K, T, 4) boxes, K >= 2, under a (B, K, T) mask."""
        slots = present.shape[1]
        together = present[:, :, None] & present[:, None]
        listed = together.any(-1) & ~torch.eye(slots, dtype=torch.bool, device=present.device)
        listed[0, 0, 1] = True  # Keeps the list from being empty. It is masked like any other.
        chunk, i, j = listed.nonzero(as_tuple=True)
        both = together[chunk, i, j, :, None]
        features = edge_features(boxes[chunk, i], boxes[chunk, j]) * both
        return cls(chunk * slots + i, chunk * slots + j, both, features)

    def ends(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """(B, K, ...) values of people, as (E, ...) values of each edge's source and target."""
        people = values.flatten(0, 1)
        return people.index_select(0, self.source), people.index_select(0, self.target)


def temporal_features(boxes: Tensor, present: Tensor, edges: Edges) -> Tensor:
    """What joins a person at one step to themself at the step before: (N, T, 18).

    Six features are those of the person's own move. The paper's twelve more are the mean of
    their spatial edges at the earlier step and at the later. All are 0 unless the person is in
    view at both. `boxes` is (N, T, 4) and `present` (N, T).
    """
    total = boxes.new_zeros(*present.shape, EDGE_FEATURES).index_add(
        0, edges.source, edges.features
    )
    count = boxes.new_zeros(*present.shape, 1).index_add(0, edges.source, edges.present.to(boxes))
    around = total / count.clamp(min=1)
    move = edge_features(previous(boxes), boxes)
    return (
        torch.cat([move, previous(around), around], -1) * (previous(present) & present)[..., None]
    )


def spatial_pyramid(boxes: Tensor, size: Tensor, levels: int) -> Tensor:
    """The share of each box in each cell of 1x1, 2x2, 4x4... grids over the frame: (..., cells).

    Cells run by level, then row, then column. `size` is (..., 2): the frame's width and height.
    """
    low = (boxes[..., :2] / size)[..., None]
    extent = (sides(boxes) / size)[..., None]
    cells = []
    for level in range(levels):
        lines = torch.linspace(0, 1, 2**level + 1, device=boxes.device)
        across, down = ((lines - low) / extent).clamp(0, 1).diff().unbind(-2)
        cells.append((down[..., :, None] * across[..., None, :]).flatten(-2))
    return torch.cat(cells, -1)


def pyramid_cells(levels: int) -> int:
    """1 + 4 + 16 + ..., for `levels` terms."""
    return (4**levels - 1) // 3


def posture(boxes: Tensor) -> Tensor:
    """log(2 width / height): (..., 1). Near 0 for someone upright, more for a reach or a fall."""
    width, height = sides(boxes).split(1, -1)
    return (2 * width / height).log()


def previous(values: Tensor) -> Tensor:
    """(n, T, ...) values as they were one step earlier, with zeros before the first."""
    return torch.cat([torch.zeros_like(values[:, :1]), values[:, :-1]], 1)


def centre(boxes: Tensor) -> Tensor:
    """(..., 2) x and y."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sides(boxes: Tensor) -> Tensor:
    """(..., 2) width and height, of at least `MIN_SIDE_PX`."""
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=MIN_SIDE_PX)
