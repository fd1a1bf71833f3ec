import math

import pytest
import torch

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
