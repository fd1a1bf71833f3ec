import numpy as np

from gac.metric.pooling import block_weights, pool
from gac.metric.reduction import Reduction
from gac.rows import SCENE, Rows


def test_worked_example():
    texture = np.array([[4, -9], [1, 0], [5, 0], [16, 1]], np.float16)
    columns = {
        "texture": texture,
        "change": texture[:, :0],
        "energy": texture[:, :0],
        "shape": np.array([[0], [0.25], [0], [0]], np.float32),
        "frames": np.array([4, 1, 3, 4], np.int16),
    }
    blocks = pool(Rows(np.array([0.0, 0, 0, 2]), np.array([SCENE, 0, 1, SCENE]), columns))

    assert blocks.keys() == block_weights(1, 1).keys()
    np.testing.assert_array_equal(blocks["scene_texture"], [[2, -3], [4, 1]])
    np.testing.assert_array_equal(blocks["people_texture"], [[2, 0], [np.nan, np.nan]])
    np.testing.assert_array_equal(blocks["people_shape"], [[0.5], [np.nan]])
    assert blocks["people_change"].shape == (2, 0)


def test_reduction_weighs_blocks_whatever_their_width_and_units():
    random = np.random.default_rng(0)
    blocks = {"a": random.normal(7, 100, (50, 9)), "b": random.normal(-1, 0.01, (50, 2))}
    reduction = Reduction.fit(blocks, {"a": 1, "b": 2}, dimensions=11, seed=0)

    def variance_without(name):
        return reduction.transform(blocks | {name: blocks[name] * np.nan}).var(axis=0).sum()

    np.testing.assert_allclose([variance_without("b"), variance_without("a")], [1, 4])
