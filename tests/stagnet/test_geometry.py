import math

import pytest
import torch

from gac.stagnet.crowd import pair_features, place_in_crowd, place_in_frame, team_members
from gac.stagnet.geometry import edge_features, pyramid_cells, spatial_pyramid

BOX = torch.tensor([0.0, 0, 4, 10])


def test_edge_features_of_a_3_4_5_triangle():
    features = edge_features(BOX, BOX + torch.tensor([-30, 40, -30, 40]))
    angle = math.atan(4 / 3) / math.pi
    assert features[:4].expm1().tolist() == pytest.approx([3, 4, 1, 5])
    assert features[4:].tolist() == pytest.approx([-angle, 1 - angle])


def test_edge_angles_are_defined_where_dx_is_zero():
    assert edge_features(BOX, BOX).tolist() == [0] * 6
    below = BOX + torch.tensor([0, 10, 0, 10])
    assert edge_features(BOX, below)[4:].tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("box", "cells"),
    [
        ([40, 0, 80, 20], [1, 0.25, 0.75, 0, 0]),
        ([0, 30, 10, 50], [0.5, 0, 0, 0.5, 0]),
        ([200, 0, 210, 20], [0, 0, 0, 0, 0]),
        ([60, 30, 60, 30], [1, 0, 0, 0, 1]),
    ],
    ids=["across two cells", "half outside", "outside", "a point"],
)
def test_pyramid_gives_the_share_of_the_box_in_each_cell(box, cells):
    pyramid = spatial_pyramid(torch.tensor(box).float(), torch.tensor([100.0, 40]), levels=2)
    assert pyramid.tolist() == pytest.approx(cells)


def test_six_levels_have_the_papers_1365_cells():
    assert len(spatial_pyramid(BOX, torch.tensor([100.0, 40]), 6)) == pyramid_cells(6) == 1365


def test_place_in_the_frame_is_in_its_shares():
    place = place_in_frame(torch.tensor([70.0, 10, 80, 20]), torch.tensor([100.0, 40]))
    assert place.tolist() == pytest.approx([1, -1, 0, 0])


def test_place_in_a_crowd_of_two_beside_an_empty_slot():
    boxes = torch.stack([BOX, BOX + torch.tensor([20, 0, 20, 0]), BOX + 99])[None, :, None]
    left, right, _ = place_in_crowd(boxes, torch.tensor([[[True], [True], [False]]]))[0, :, 0]
    expected = [math.asinh(1), 0, 0, 1 / math.sqrt(1.01), 0, 0, 0, 0, 0, 1]
    assert right[:-1].tolist() == (-left[:-1]).tolist() == pytest.approx(expected)


def test_pair_features_are_signed():
    far, still = BOX + torch.tensor([-10, 5, -10, 5]), torch.zeros(2)
    features = pair_features((BOX, far), (still, torch.tensor([3.0, -4])))
    assert features[:3].sinh().tolist() == pytest.approx([-2, 1.5, 1.5])
    assert features[3:].tolist() == pytest.approx([0, 0, 2 * math.exp(-2), 3, -4, 5])


def test_teams_are_the_halves_of_those_in_view():
    x = torch.tensor([50.0, 10, 0, 40, 20, 30])
    boxes = (BOX + x[:, None] * torch.tensor([1, 0, 1, 0]))[None, :, None]
    left, right = team_members(boxes, (x > 0)[None, :, None])[0, :, :, 0]
    assert (x[left].tolist(), x[right].tolist()) == ([10, 20], [50, 40, 30])
