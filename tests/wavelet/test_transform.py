import dtcwt
import numpy as np
import pytest

from gac.errors import GacError
from gac.wavelet.transform import (
    dtcwt_bands,
    inverse_ns_dtcwpt,
    low_band_gain,
    low_bands,
    ns_dtcwpt,
)


def noise(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@pytest.mark.parametrize("levels", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (37, 23), (64, 32)])
def test_the_inverse_gives_the_image_back(shape, levels):
    image = noise(*shape)
    bands = ns_dtcwpt(image, levels)
    assert bands.shape == (2**levels, 2**levels, 2, *shape)
    assert bands.dtype == np.complex64
    np.testing.assert_allclose(inverse_ns_dtcwpt(bands), image, rtol=0, atol=1e-5)


@pytest.mark.parametrize("shape", [(128, 64), (37, 23)])
@pytest.mark.parametrize("shift", [(1, 0), (0, 1), (5, -3)])
def test_a_shift_of_the_image_shifts_every_band_exactly(shape, shift):
    image = noise(*shape)
    shifted = ns_dtcwpt(np.roll(image, shift, (0, 1)))
    np.testing.assert_array_equal(shifted, np.roll(ns_dtcwpt(image), shift, (3, 4)))


def test_inner_bands_keep_to_their_own_quadrant_of_the_spectrum():
    impulse = np.zeros((128, 128))
    impulse[0, 0] = 1
    power = abs(np.fft.fft2(ns_dtcwpt(impulse)[1:-1, 1:-1])) ** 2
    power /= power.sum(axis=(3, 4), keepdims=True)
    assert power[:, :, 0, :64, :64].sum(axis=(2, 3)).min() > 0.999
    assert power[:, :, 1, :64, 64:].sum(axis=(2, 3)).min() > 0.999


@pytest.mark.parametrize("side", [0, 1])
def test_a_grating_excites_the_band_of_its_direction_and_frequency(side):
    y, x = np.mgrid[:32, :32] * np.pi / 8
    for v, u in np.ndindex(8, 8):
        grating = np.cos((v + 0.5) * y + (-1) ** side * (u + 0.5) * x)
        energy = (abs(ns_dtcwpt(grating)) ** 2).sum(axis=(3, 4))
        assert np.unravel_index(energy.argmax(), energy.shape) == (v, u, side)
        if 0 < v < 7 and 0 < u < 7:
            assert energy[v, u, side] > 1000 * energy[v, u, 1 - side]


@pytest.mark.parametrize("level", [1, 2, 3])
def test_the_bands_shared_with_dtcwt_agree_after_subsampling(monkeypatch, level):
    monkeypatch.setattr(np, "asfarray", lambda a, dtype=float: np.asarray(a, dtype), raising=False)
    monkeypatch.setattr(np, "issubsctype", np.issubdtype, raising=False)
    image = noise(256, 256)
    theirs = dtcwt.Transform2d("near_sym_b", "qshift_b").forward(image, level).highpasses[-1]
    ours = dtcwt_bands(image, level)[-1]
    # dtcwt reflects at the borders, and orders its bands by angle.
    margin = 64 >> level
    inner = np.s_[:, margin:-margin, margin:-margin]
    theirs = np.moveaxis(theirs, 2, 0)[[0, 5, 2, 3, 1, 4]]
    np.testing.assert_allclose(abs(ours)[inner], abs(theirs)[inner], rtol=0, atol=1e-5)


def test_the_low_bands_alone_are_those_of_the_whole_transform():
    image = noise(40, 24)
    np.testing.assert_array_equal(low_bands(image), ns_dtcwpt(image)[0, 0])
    np.testing.assert_allclose(abs(low_bands(np.ones((8, 8)), 2)), low_band_gain(2), rtol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ns_dtcwpt(noise(4, 4, 3)), r"\(4, 4, 3\)"),
        (lambda: ns_dtcwpt(noise(0, 4)), r"\(0, 4\)"),
        (lambda: ns_dtcwpt(noise(4, 4), 0), "0 levels"),
        (lambda: inverse_ns_dtcwpt(noise(3, 3, 2, 4, 4)), r"\(3, 3, 2, 4, 4\)"),
    ],
)
def test_bad_input_is_refused_by_value(call, message):
    with pytest.raises(GacError, match=message):
        call()
