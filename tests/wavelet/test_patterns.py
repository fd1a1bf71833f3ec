import numpy as np
import pytest

from gac.errors import GacError
from gac.wavelet.patterns import ILBP_CODES, band_pattern, ilbp_codes, lbp_codes, main_direction
from gac.wavelet.texture import packet_texture
from gac.wavelet.transform import ns_dtcwpt
from tests.wavelet import oracle
from tests.wavelet.figures import person_mask, street

BAND = np.random.default_rng(0).random((21, 13))


@pytest.mark.parametrize(
    ("block", "ilbp", "lbp"),
    [
        # m = 4.5 and s = 2.29, so 1, 2 and 3 give zeros.
        ([[1, 2, 3], [8, 6, 4], [7, 6, 5]], 0b00011111, 0b11100000),
        # m = 1 and s = 2.65: the zeros are less than s / 2 below the mean.
        ([[0, 8, 0], [0, 1, 0], [0, 0, 0]], 0b11111111, 0b00000010),
        ([[9, 0, 9], [0, 5, 0], [9, 0, 9]], 0b01010101, 0b01010101),
    ],
)
def test_worked_examples(block, ilbp, lbp):
    assert ilbp_codes(np.array(block)).tolist() == [[ilbp]]
    assert lbp_codes(np.array(block)).tolist() == [[lbp]]


def test_the_main_direction_points_at_the_centroid():
    band = np.zeros((9, 7))
    band[8, 0] = 1
    np.testing.assert_allclose(main_direction(band), [-0.6, 0.8], atol=1e-6)


def test_a_quarter_turn_keeps_the_codes_and_turns_the_direction():
    turned = np.rot90(BAND)
    np.testing.assert_array_equal(ilbp_codes(turned), np.rot90(ilbp_codes(BAND)))
    cos, sin = main_direction(BAND)
    np.testing.assert_allclose(main_direction(turned), [sin, -cos], atol=1e-4)
    assert not np.array_equal(lbp_codes(turned), np.rot90(lbp_codes(BAND)))


@pytest.mark.parametrize("value", [0, 0.1, 1, 255, 1e4])
def test_rounding_noise_does_not_decide_a_flat_patch(value):
    patch = value + (BAND - 0.5) * 1e-6 * (1 + value)
    assert (ilbp_codes(patch) == 0).all()
    assert (lbp_codes(patch) == 255).all()
    assert main_direction(patch).tolist() == [0, 0]


def test_a_histogram_counts_the_codes():
    shares = [(ilbp_codes(BAND) == code).mean() for code in ILBP_CODES]
    np.testing.assert_allclose(band_pattern(BAND), [*shares, *main_direction(BAND)], atol=1e-6)
    counts = np.bincount(lbp_codes(BAND).ravel(), minlength=256)
    np.testing.assert_allclose(band_pattern(BAND, improved=False), counts / counts.sum(), atol=1e-6)


@pytest.mark.parametrize("improved", [True, False])
def test_the_fused_texture_is_the_public_functions_in_a_row(improved):
    bands = abs(ns_dtcwpt(BAND, 2)).reshape(-1, *BAND.shape)[2:]
    expected = [band_pattern(band, improved) for band in bands]
    np.testing.assert_allclose(packet_texture(BAND, 2, improved), expected, atol=1e-4)


def test_the_texture_agrees_with_the_oracle():
    crop = street(person_mask())[16:144, 48:112, 0] / np.float32(255)
    ours = np.vstack([np.zeros((2, 38)), packet_texture(crop)]).reshape(8, 8, 2, 38)
    paths = ["LLL", "LLH", "LHH", "LHL", "HHL", "HHH", "HLH", "HLL"]
    expected = oracle.texture(crop, 3)
    assert len(expected) == 63
    for (path_y, path_x), pair in expected.items():
        found = ours[paths.index(path_y), paths.index(path_x)]
        # The oracle does not sort the two bands of a leaf by their side of the spectrum.
        error = min(abs(found - pair), abs(found[::-1] - pair), key=np.max)
        assert error[:, :36].max() < 5e-4
        assert error[:, 36:].max() < 2e-3


@pytest.mark.parametrize("value", [0, 0.3, 1])
def test_a_flat_crop_is_flat_in_every_band(value):
    expected = np.zeros((126, 38))
    expected[:, 0] = 1
    np.testing.assert_allclose(packet_texture(np.full((32, 16), value)), expected, atol=1e-6)


@pytest.mark.parametrize("describe", [band_pattern, ilbp_codes, packet_texture])
def test_too_small_an_image_is_refused(describe):
    with pytest.raises(GacError, match=r"\(2, 5\)"):
        describe(np.zeros((2, 5)))
