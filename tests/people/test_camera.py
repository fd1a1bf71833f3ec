import cv2
import numpy as np
import pytest

from gac.people.camera import camera_motion
from tests.people.scenes import texture

NOBODY = np.zeros((0, 4), np.float32)
IDENTITY = np.eye(2, 3)


@pytest.mark.parametrize("size", [(320, 240), (955, 541)])
def test_a_known_shift_turn_and_zoom_is_recovered(size):
    before = texture(0, *size, cell=12)
    truth = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 1.0, 1.02)
    truth[:, 2] += (9, -4)
    found = camera_motion(before, cv2.warpAffine(before, truth, size), NOBODY)
    corners = np.array([[0, 0, 1], [*size, 1]]).T
    assert found.dtype == np.float32
    np.testing.assert_allclose(found @ corners, truth @ corners, atol=0.6)


def test_what_is_boxed_is_ignored_even_where_it_fills_most_of_the_frame():
    before = texture(0, 320, 240)
    after = np.roll(before, 2, axis=0)
    after[:, 60:260] = np.roll(before, 5, axis=1)[:, 60:260]
    boxed = camera_motion(before, after, np.array([[50, 0, 270, 240]], np.float32))
    np.testing.assert_allclose(boxed[:, 2], [0, 2], atol=0.2)
    np.testing.assert_allclose(camera_motion(before, after, NOBODY)[:, 2], [5, 0], atol=0.2)


@pytest.mark.parametrize("boxes", [NOBODY, np.array([[100, 60, 190, 180]], np.float32)])
def test_people_moving_over_a_flat_background_are_not_the_camera(boxes):
    before = np.full((240, 320), 90, np.uint8)
    before[60:180, 100:190] = texture(0, 90, 120)
    assert (camera_motion(before, np.roll(before, 4, axis=1), boxes) == IDENTITY).all()


def test_sensor_noise_is_not_movement():
    noise = np.random.default_rng(0).normal(0, 2, (2, 240, 320))
    before, after = (texture(0, 320, 240) + noise).clip(0, 255).astype(np.uint8)
    assert (camera_motion(before, after, NOBODY) == IDENTITY).all()


@pytest.mark.parametrize("size", [(1, 1), (900, 3), (320, 240)])
def test_unrelated_or_tiny_pictures_give_the_identity(size):
    assert (camera_motion(texture(0, *size), texture(1, *size), NOBODY) == IDENTITY).all()
