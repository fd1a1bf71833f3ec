import cv2
import numpy as np
import pytest

from gac.motion.flow import FlowMeter
from tests.motion.footage import texture

PICTURE = texture(0, (120, 160), grain_px=2)
STILL_CAMERA = np.eye(2, 3, dtype=np.float32)
MIDDLE = np.s_[20:100, 40:120]


def test_a_rotation_gives_the_velocity_of_a_rigid_turn():
    turned = cv2.warpAffine(PICTURE, cv2.getRotationMatrix2D((80, 60), -3, 1), (160, 120))
    field = FlowMeter().measure(PICTURE, turned, 0.1, STILL_CAMERA, None)
    y, x = np.indices(PICTURE.shape)
    expected = 1j * np.radians(30) * (x - 80 + 1j * (y - 60))
    assert np.abs(field.velocity - expected)[MIDDLE].mean() < 0.15 * np.abs(expected)[MIDDLE].mean()


def test_acceleration_and_drift_follow_a_change_of_speed():
    meter = FlowMeter()
    first, second, third = (np.roll(PICTURE, shift, axis=1) for shift in (0, 1, 4))
    slow = meter.measure(first, second, 0.1, STILL_CAMERA, None)
    fast = meter.measure(second, third, 0.1, STILL_CAMERA, slow)
    assert fast.velocity[MIDDLE].mean() == pytest.approx(30, rel=0.05)
    assert fast.acceleration[MIDDLE].mean() == pytest.approx(200, rel=0.05)
    assert fast.drift[MIDDLE].mean() == pytest.approx(30 - 20 * np.exp(-0.25), rel=0.05)
    assert fast.unexplained[MIDDLE].mean() < 0.05
