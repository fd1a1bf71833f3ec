import numpy as np

from gac.rows import SCENE, Rows

ROWS = Rows(
    np.array([0.0, 0.0, 1.0, 1.0, 2.0]),
    np.array([SCENE, 0, SCENE, 1, SCENE], np.int32),
    {"value": np.arange(5)},
)


def test_between_is_half_open():
    assert ROWS.between(0, 2)["value"].tolist() == [0, 1, 2, 3]
    assert ROWS.between(1.2, 1.8)["value"].tolist() == []


def test_covering_reaches_back_to_the_row_in_force():
    assert ROWS.covering(1.2, 1.8)["value"].tolist() == [2, 3]
    assert ROWS.covering(1.0, 2.5)["value"].tolist() == [2, 3, 4]
    assert ROWS.covering(-1, 0.5)["value"].tolist() == [0, 1]


def test_renumbering_leaves_the_scene_alone():
    assert ROWS.renumbered(np.array([7, 3])).track_id.tolist() == [SCENE, 7, SCENE, 3, SCENE]
