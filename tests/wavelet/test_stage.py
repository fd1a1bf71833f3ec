from dataclasses import replace

import numpy as np
import pytest

from gac.extractor import SegmentGrid
from gac.rows import SCENE, Rows
from gac.video.frame import Frame, crop_boxes
from gac.wavelet.energy import band_energy
from gac.wavelet.layout import split_energy, texture_layout
from gac.wavelet.settings import WaveletSettings
from gac.wavelet.stage import WaveletExtractor, with_noise
from gac.wavelet.texture import packet_texture
from tests.wavelet.figures import BOX, person_mask, street

SMALL = WaveletSettings(crop_height_px=48, crop_width_px=24, levels=2)
FRAMES = [
    Frame(tick, tick / 10, tick / 10, street(person_mask(shift=5 * (tick > 14)), tick))
    for tick in range(20)
]


def extract(frames, settings=SMALL, edges=(0, 1, 2), boxes=BOX):
    extractor = WaveletExtractor(settings, SegmentGrid(10, np.array(edges, float)))
    for frame in frames:
        extractor.push(frame, Rows.at(frame.time_s, np.arange(len(boxes)), box=boxes))
    return extractor.finish()


def test_a_row_is_the_mean_over_its_track_and_window():
    rows = extract(FRAMES)
    assert rows.time_s.tolist() == [0, 0, 1, 1]
    assert rows.track_id.tolist() == [SCENE, 0, SCENE, 0]
    assert rows["frames"].tolist() == [3] * 4
    assert rows["peak_s"][2:] == pytest.approx(0.4)

    crops = np.array([crop_boxes(frame.gray, BOX, (48, 24))[0] for frame in FRAMES[:10]]) / 255
    for column, images in (("texture", crops[::4]), ("change", crops[1::4] - crops[::4])):
        expected = np.mean([packet_texture(image, 2).ravel() for image in images], axis=0)
        np.testing.assert_allclose(rows[column][1], expected, rtol=0.016, atol=1e-3)


def test_energy_pools_described_pictures_and_every_difference():
    crops = (
        np.array([crop_boxes(frame.gray, BOX, (64, 32))[0] for frame in FRAMES[10:]], "f4") / 255
    )
    changes = band_energy(np.diff(crops, axis=0))
    kinds = band_energy(crops[::4]), changes, abs(np.diff(changes, axis=0))
    found = split_energy(extract(FRAMES)["energy"])[:, 3]
    np.testing.assert_allclose(found, [kind.mean(axis=0) for kind in kinds], rtol=0.017, atol=1e-6)


def test_a_track_seen_only_between_described_frames_has_no_row():
    extractor = WaveletExtractor(SMALL, SegmentGrid(10, np.array([0.0, 1.0])))
    for frame, track in zip(FRAMES[:3], [0, 1, 1], strict=True):
        extractor.push(frame, Rows.at(frame.time_s, np.array([track]), box=BOX))
    assert extractor.finish().track_id.tolist() == [SCENE, 0]


def test_only_people_have_contours_and_in_true_proportions():
    rows = extract(FRAMES[:10], replace(SMALL, crop_width_px=48, contour_frames=2))
    assert rows["contour_valid"].tolist() == [[False] * 4, [True] * 4]
    assert not rows["contours"][0].any()
    np.testing.assert_allclose(np.ptp(rows["contours"][1], axis=1), [[0.48, 0.97]] * 4, atol=0.08)


def test_rows_do_not_depend_on_where_segments_are_cut():
    settings = replace(SMALL, noise_std=10, interval_s=0.3)
    whole = extract(FRAMES, settings)
    parts = [extract(FRAMES[:10], settings, (0, 1)), extract(FRAMES[10:], settings, (1, 2))]
    for name, values in Rows.concat(parts).columns.items():
        np.testing.assert_array_equal(values, whole[name])
    reseeded = extract(FRAMES, replace(settings, noise_seed=1))
    assert not np.array_equal(reseeded["texture"], whole["texture"])


def test_noise_has_the_strength_asked_for():
    frame = Frame(3, 0.3, 0.3, np.full((100, 100, 3), 128, np.uint8))
    assert with_noise(frame, 10, seed=0).gray.std() == pytest.approx(10, rel=0.03)


@pytest.mark.parametrize(
    "change", [lambda rows: rows["change"], lambda rows: split_energy(rows["energy"])[1]]
)
def test_change_waits_for_a_new_picture_and_does_not_span_a_gap(change):
    first, second = FRAMES[:2]
    repeated = replace(first, tick=1, time_s=0.1)
    later = replace(second, tick=2, time_s=0.2)
    expected = change(extract([first, second]))
    np.testing.assert_array_equal(change(extract([first, repeated, later])), expected)
    assert expected.any()
    assert not change(extract([first, repeated])).any()
    assert not change(extract([first, later])).any()


def test_rows_per_frame_without_change_or_energy():
    rows = extract(FRAMES, replace(SMALL, pool="frame", change=False, energy=False))
    assert rows.people().time_s.tolist() == [0, 0.4, 0.8, 1, 1.4, 1.8]
    assert rows["change"].shape == rows["energy"].shape == (12, 0)
    assert (rows["frames"] == 1).all()


@pytest.mark.parametrize("transform", ["ns-dtcwpt", "dtcwt"])
@pytest.mark.parametrize("pattern", ["ilbp", "lbp"])
def test_each_comparison_fills_its_layout(transform, pattern):
    settings = replace(SMALL, transform=transform, pattern=pattern)
    rows = extract(FRAMES[:2], settings)
    for column in ("texture", "change"):
        histograms, directions = texture_layout(settings).split(rows[column].astype(float))
        np.testing.assert_allclose(histograms.sum(axis=2), 1, atol=0.016)
        assert (np.linalg.norm(directions, axis=2) < 1.016).all()
    assert rows["contour_valid"][1].all()


def test_no_frames_give_no_rows_of_the_usual_shapes():
    empty, usual = extract([]), extract(FRAMES[:1], boxes=BOX[:0])
    assert (len(empty), len(usual)) == (0, 1)
    for name, values in usual.columns.items():
        assert (empty[name].shape[1:], empty[name].dtype) == (values.shape[1:], values.dtype)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "image", [np.zeros((1, 1, 3), np.uint8), np.full((90, 60, 3), 255, np.uint8), FRAMES[0].image]
)
def test_awkward_frames_and_boxes_give_finite_rows(image):
    boxes = np.array([[-50, -50, -9, -9], [5, 5, 5, 5], [-9, 9, 999, 99], [9, 9, 2, 2]], np.float32)
    rows = extract([replace(frame, image=image) for frame in FRAMES[:2]], boxes=boxes)
    assert len(rows) == 5
    assert all(np.isfinite(values).all() for values in rows.columns.values())


def test_a_crop_too_small_to_decimate_is_refused():
    with pytest.raises(ValueError, match="16 px"):
        WaveletSettings(transform="dtcwt", crop_width_px=16)
