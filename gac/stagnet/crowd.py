"""What boxes say beyond the paper's features: exact places and sizes, and the side of the view.

Boxes are (B, K, T, 4) under a (B, K, T) mask. The constant factors bring features to order 1.
"""

import torch
from torch import Tensor

from gac.stagnet.geometry import centre, sides

FRAME_FEATURES = 4
CROWD_FEATURES = 11
PAIR_FEATURES = 9

MIN_VARIANCE = 0.01
"""In body heights squared. It keeps a lone person or a level row from dividing by zero."""


def place_in_frame(boxes: Tensor, size: Tensor) -> Tensor:
    """(..., 4): a box's middle, top and foot, and the log of its height, by the frame's `size`."""
    width, height = size.unbind(-1)
    shares = [centre(boxes)[..., 0] / width, boxes[..., 1] / height, boxes[..., 3] / height]
    place = (4 * torch.stack(shares, -1) - 2).clamp(-4, 4)
    return torch.cat([place, (4 * sides(boxes)[..., 1] / height).log()[..., None]], -1)


def place_in_crowd(boxes: Tensor, present: Tensor) -> Tensor:
    """(B, K, T, 11): how each box differs from those in view with it.

    They are its middle, top and foot against the crowd's means, in mean body heights and in
    standard deviations; its log width and height against theirs; the part of that height which
    the foot's place does not explain, as in a jump or a crouch; its rank from left to right; and
    the log of the head count.
    """
    count = present.sum(1, keepdim=True).clamp(min=1)[..., None]

    def mean(values: Tensor) -> Tensor:
        return (values * present[..., None]).sum(1, keepdim=True) / count

    place = torch.stack([centre(boxes)[..., 0], boxes[..., 1], boxes[..., 3]], -1)
    place = (place - mean(place)) / mean(sides(boxes)[..., 1:]).clamp(min=1)
    variance = mean(place.square()) + MIN_VARIANCE
    extent = sides(boxes).log()
    extent = 4 * (extent - mean(extent))
    foot, height = place[..., 2:], extent[..., 1:]
    unexplained = height - foot * mean(foot * height) / variance[..., 2:]
    rank = 2 * _rank(boxes, present)[..., None] / count
    features = [place.asinh(), place / variance.sqrt(), extent, unexplained, rank]
    return torch.cat([*features, (count / 6).log().expand_as(rank)], -1)


def pair_features(boxes: tuple[Tensor, Tensor], velocities: tuple[Tensor, Tensor]) -> Tensor:
    """(..., 9), from the boxes and (..., 2) velocities of each edge's source and target.

    They are the signed offsets of middle, top and foot; the log ratios of width and height;
    nearness; and the difference of velocities, and its length.
    """
    source, target = boxes
    offset = (target - source) / ((sides(source) + sides(target))[..., 1:] / 2)
    across, top, foot = (offset[..., 0] + offset[..., 2]) / 2, offset[..., 1], offset[..., 3]
    parting = velocities[1] - velocities[0]
    features = [
        torch.stack([2 * across, 3 * top, 3 * foot], -1).asinh(),
        2 * (sides(target) / sides(source)).log(),
        2 * torch.exp(-across.square() - 4 * foot.square())[..., None],
        parting,
        parting.norm(dim=-1, keepdim=True),
    ]
    return torch.cat(features, -1)


def team_members(boxes: Tensor, present: Tensor) -> Tensor:
    """(B, 2, K, T) bool: the left half of the people in view, and the right with the middle."""
    left = _rank(boxes, present) < 0
    return torch.stack([left, ~left], 1) & present[:, None]


def _rank(boxes: Tensor, present: Tensor) -> Tensor:
    """(B, K, T): the number of people to one's left, less the number to one's right."""
    x = centre(boxes)[..., 0]
    return ((x[:, :, None] - x[:, None]).sign() * present[:, None]).sum(2)
