import numpy as np

from gac.metric.pooling import ENERGY_FLOOR, block_weights, pool
from gac.metric.reduction import Reduction
from gac.rows import SCENE, Rows
from gac.wavelet.layout import ENERGY_SHAPE, mirror_energy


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


def pooled_energy(energy):
    """Of a scene and two people, seen for 1 and for 3 frames."""
    columns = dict.fromkeys(("texture", "change", "shape"), np.empty((3, 0)))
    frames, flat = np.array([4, 1, 3]), energy.reshape(3, -1)
    return pool(Rows.at(0.0, np.array([SCENE, 0, 1]), energy=flat, frames=frames, **columns))


def test_worked_example_of_energy():
    logs = np.array([[0, -1, -2], [-1, -5, -1], [-1, -1, -5]])  # Picture, change and flicker.
    energy = np.exp(logs)[..., None, None, None] * np.ones(ENERGY_SHAPE) - ENERGY_FLOOR
    blocks = pooled_energy(energy)
    for whose, expected in (("scene", [-1, -1, -2]), ("people", [-2, -1, -4])):
        for kind, value in zip(("motion", "speed", "flicker"), expected, strict=True):
            np.testing.assert_allclose(blocks[f"{whose}_{kind}"], np.full((1, 144), value), 1e-5)


def test_energy_tells_top_from_bottom_but_not_left_from_right():
    energy = np.random.default_rng(0).random((3, *ENERGY_SHAPE))
    plain, mirrored, upended = (
        pooled_energy(one)["people_speed"]
        for one in (energy, mirror_energy(energy), energy[..., ::-1, :])
    )
    np.testing.assert_array_equal(mirrored, plain)
    assert not np.allclose(upended, plain)


def test_reduction_weighs_blocks_whatever_their_width_and_units():
    random = np.random.default_rng(0)
    blocks = {"a": random.normal(7, 100, (50, 9)), "b": random.normal(-1, 0.01, (50, 2))}
    reduction = Reduction.fit(blocks, {"a": 1, "b": 2}, dimensions=11, seed=0)

    def variance_without(name):
        return reduction.transform(blocks | {name: blocks[name] * np.nan}).var(axis=0).sum()

    np.testing.assert_allclose([variance_without("b"), variance_without("a")], [1, 4])
