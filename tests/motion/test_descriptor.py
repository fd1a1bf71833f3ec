from dataclasses import replace

import numpy as np
import pytest

from gac.motion.descriptor import BLOCKS, describe, tally
from gac.motion.flow import Field

BOX = np.array([0, 0, 30, 60])
Y, X = np.indices((60, 30))
OFFSET = X - 14.5 + 1j * (Y - 29.5)


def steady(velocity):
    velocity = np.broadcast_to(velocity, Y.shape).astype(np.complex64)
    moving = (velocity != 0).astype(np.float32)
    return replace(Field.still(Y.shape), moving=moving, velocity=velocity, drift=velocity)


def test_a_translation_of_the_top_third_worked_by_hand():
    sums = tally(steady(np.where(Y < 20, 30j, 0)), BOX, unit_px=60)
    assert sums[BLOCKS["moving"]] == pytest.approx(1 / 3)
    # Half a unit a second, downwards, in a third of the box.
    body = np.zeros((3, 8))
    body[0, 2] = 0.5 / 3
    assert sums[BLOCKS["body"]] == pytest.approx(body.ravel(), abs=1e-6)
    assert sums[BLOCKS["limbs"]] == pytest.approx(0, abs=1e-6)
    # On 7 bins from 0.03 to 2, a speed of 0.5 lies at 6 log(0.5 / 0.03) / log(2 / 0.03) = 4.019.
    assert 3 * sums[BLOCKS["levels"]][:7] == pytest.approx([0, 0, 0, 0, 0.981, 0.019, 0], abs=1e-3)


@pytest.mark.parametrize(("rate", "expected"), [(1.5, [3, 0]), (1.5j, [0, 3])])
def test_growth_is_stretch_and_rotation_is_spin(rate, expected):
    sums = tally(steady(rate * OFFSET), np.array([1, 1, 29, 59]), unit_px=60)
    assert 0.3 * sums[BLOCKS["mean"]][7:9] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("sign", "direction"), [(1, 0), (-1, 4)])
def test_parting_differs_from_closing_in(sign, direction):
    sums = tally(steady(sign * 20 * np.sign(OFFSET.real)), BOX, unit_px=60)
    assert np.flatnonzero(sums[BLOCKS["body"]] > 1e-5).tolist() == [
        direction + 8 * band for band in range(3)
    ]


def test_a_mirror_changes_the_heading_alone():
    generator = np.random.default_rng(0)
    velocity = 10 + generator.normal(0, 8, (60, 30, 2)) @ [1, 1j]
    sums = [tally(steady(v), BOX, 60) for v in (velocity, -velocity[:, ::-1].conj())]
    plain, mirrored = describe(np.stack(sums))
    changed = np.flatnonzero(np.abs(plain - mirrored) > 2e-3)
    assert len(changed)
    assert np.isin(changed, np.arange(len(plain))[BLOCKS["heading"]]).all()
